//! An image depends on the sources and the options, and on nothing else.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use pit_image::Target;

use crate::support::finish;
use crate::workspace::{BUILDS, IMAGE, Workspace, copy, files_under};

#[test]
fn threads_do_not_change_an_image() {
    for workspace in [Workspace::of_ledger(), Workspace::of_seed(1)].into_iter().chain(Workspace::of_scale(20)) {
        for build in ["", "--release", "--release --fuel 300"] {
            let [first, rest @ ..] = [1, 2, 7].map(|jobs| workspace.clean_link(&format!("{build} -j {jobs}")).unwrap());
            assert!(rest.iter().all(|image| *image == first), "{build}");
        }
    }
}

#[test]
fn the_state_of_the_cache_does_not_change_an_image() {
    let ledger = Workspace::of_ledger();
    for build in BUILDS {
        let cold = ledger.link(build);
        assert!(ledger.link(build) == cold);
        for kind in ["images", "code", "units"] {
            for gone in ["images", kind] {
                _ = fs::remove_dir_all(ledger.cache().join(gone));
            }
            assert!(ledger.link(build) == cold, "{build} without {kind}");
        }
    }
}

#[test]
fn place_time_and_file_order_do_not_change_an_image() {
    let targets = Target::ALL.into_iter().filter(|&target| pit_linker::archives::runtime(target).is_ok());
    let flags: Vec<_> = targets.flat_map(|target| BUILDS.map(|build| format!("{build} --target {target}"))).collect();
    // Without a manifest, a package takes the name of its directory.
    for original in [Workspace::of_ledger(), Workspace::of_one_word()] {
        let elsewhere = Workspace::new(&[]);
        let root = elsewhere.path("a much longer/name");
        copy(&original.path(""), &root, |files| fastrand::Rng::with_seed(1).shuffle(files));
        for file in files_under(&root) {
            File::open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let images: Vec<_> = flags.iter().map(|flags| original.link(flags)).collect();
        // Time stamps in executables count seconds.
        std::thread::sleep(Duration::from_secs(1));
        for (flags, image) in flags.iter().zip(images) {
            let mut linker = elsewhere.linker(flags);
            finish(linker.arg(&root).envs([("TZ", "Asia/Tokyo"), ("LC_ALL", "tr_TR.UTF-8")])).quiet_success();
            assert!(elsewhere.read(IMAGE) == image, "{flags}");
        }
    }
}
