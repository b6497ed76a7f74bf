//! The share of the processors that Linux's control groups allow, as in a container.

use alloc::vec::Vec;

use crate::library::files::{File, c_string};

/// The tightest quota of the process's groups and those above them, in whole processors.
pub fn processor_quota() -> Option<usize> {
    quota(&|path| {
        let (file, mut contents) = (File::open(&c_string(path.concat()).ok()?).ok()?, Vec::new());
        while file.read_more(&mut contents).ok()? > 0 {}
        Some(contents)
    })
}

/// Reads the file whose path is in these pieces.
type Read<'a> = &'a dyn Fn(&[&[u8]]) -> Option<Vec<u8>>;

fn quota(read: Read<'_>) -> Option<usize> {
    let memberships = read(&[b"/proc/self/cgroup"])?;
    let quotas = memberships.split(|&byte| byte == b'\n').filter_map(|line| {
        let mut fields = line.splitn(3, |&byte| byte == b':').skip(1);
        let (controllers, group) = (fields.next()?, fields.next()?);
        let quota_of = match controllers {
            [] => version_2,
            _ if controllers.split(|&byte| byte == b',').any(|name| name == b"cpu") => version_1,
            _ => return None,
        };
        // A container may see its own group as the root, whatever that is called here.
        let ends = (0..=group.len()).filter(|&end| group.get(end).map_or(end > 1, |&byte| byte == b'/'));
        ends.filter_map(|end| quota_of(read, &group[..end])).min()
    });
    quotas.min()
}

fn version_1(read: Read<'_>, group: &[u8]) -> Option<usize> {
    let setting = |name| number(&read(&[b"/sys/fs/cgroup/cpu", group, name])?);
    processors(setting(b"/cpu.cfs_quota_us")?, setting(b"/cpu.cfs_period_us")?)
}

fn version_2(read: Read<'_>, group: &[u8]) -> Option<usize> {
    let setting = read(&[b"/sys/fs/cgroup", group, b"/cpu.max"])?;
    let mut numbers = setting.split(|&byte| byte == b' ').map(number);
    processors(numbers.next()??, numbers.next()??)
}

/// No limit is written as `max` or `-1`.
fn number(word: &[u8]) -> Option<usize> {
    str::from_utf8(word.trim_ascii()).ok()?.parse().ok()
}

fn processors(time: usize, period: usize) -> Option<usize> {
    (period != 0).then(|| time.div_ceil(period).max(1))
}

#[cfg(test)]
mod tests {
    fn quota_of(memberships: &str, files: &[(&str, &str)]) -> Option<usize> {
        super::quota(&|path| match str::from_utf8(&path.concat()).unwrap().strip_prefix("/sys/fs/cgroup") {
            Some(path) => files.iter().find(|file| file.0 == path).map(|file| file.1.into()),
            None => Some(memberships.into()),
        })
    }

    #[test]
    fn the_tightest_ancestor_decides_and_a_part_of_a_processor_counts() {
        let files =
            [("/a/b/c/cpu.max", "max 100000\n"), ("/a/b/cpu.max", "800000 100000\n"), ("/a/cpu.max", "250 100\n")];
        assert_eq!(quota_of("0::/a/b/c\n", &files), Some(3));
        assert_eq!(quota_of("0::/other\n", &files), None);
        assert_eq!(quota_of("0::/\n", &[("/cpu.max", "50000 100000\n")]), Some(1));
    }

    #[test]
    fn the_first_version_is_read_where_a_container_mounts_it() {
        let memberships = "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n0::/\n";
        let with_quota =
            |time| quota_of(memberships, &[("/cpu/cpu.cfs_quota_us", time), ("/cpu/cpu.cfs_period_us", "100000\n")]);
        assert_eq!([with_quota("200000\n"), with_quota("-1\n")], [Some(2), None]);
    }
}
