//! The names that a repository gives to its commits.
//!
//! They are kept as one list, and matched here. Git would keep a file for each, so that `V1` and `v1` are one on a disk
//! that ignores case. And it takes a name that it lacks for something else: `v2-g3f2a9c1` is the commit `3f2a9c1`.

const TAGS: &str = "refs/tags/";
const BRANCHES: &str = "refs/heads/";
pub const DEFAULT_BRANCH: &str = "HEAD";

/// What `git ls-remote` prints: on each line an object, a tab and a name.
pub struct Refs(pub String);

impl Refs {
    /// Each name and its object.
    fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.0.lines().filter_map(|line| line.split_once('\t'));
        pairs.map(|(object, name)| (name, object)).filter(|(name, _)| !name.ends_with("^{}"))
    }

    /// The object of that tag, else of that branch, else of the ref with that whole name.
    pub fn find(&self, revision: &str) -> Option<&str> {
        let under = |prefix| self.iter().find(|(name, _)| name.strip_prefix(prefix) == Some(revision));
        [TAGS, BRANCHES, ""].into_iter().find_map(under).map(|(_, object)| object)
    }

    /// The objects that a clone would fetch.
    pub fn branches_and_tags(&self) -> impl Iterator<Item = &str> {
        let is_cloned = |name: &str| name == DEFAULT_BRANCH || name.starts_with(TAGS) || name.starts_with(BRANCHES);
        self.iter().filter_map(move |(name, object)| is_cloned(name).then_some(object))
    }

    pub fn objects(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(_, object)| object)
    }

    /// How many digits name an object; nothing if the repository is empty.
    pub fn digits(&self) -> Option<usize> {
        self.objects().next().map(str::len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_matches_whole_and_in_its_own_case() {
        let refs = Refs("1\tHEAD\n2\trefs/heads/v1\n3\trefs/heads/fix/v2\n4\trefs/tags/V1\n5\trefs/tags/v1\n".into());
        let found = ["v1", "V1", "refs/heads/v1", "fix/v2", "v2", "Fix/v2", "head"].map(|name| refs.find(name));
        assert_eq!(found, [Some("5"), Some("4"), Some("2"), Some("3"), None, None, None]);
    }
}
