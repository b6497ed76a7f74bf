//! Where a dependency is. A repository's locator goes to the `git` program, so only plain addresses pass.

use std::path::PathBuf;

/// The transports that a locator may name. Git has others, which run commands.
pub const SCHEMES: [&str; 5] = ["https", "http", "ssh", "git", "file"];

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Locator {
    /// From the directory of the manifest.
    Path(PathBuf),
    Repository(Repository),
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Repository {
    pub url: String,
    /// A tag, a branch or a commit; without one, the default branch.
    pub revision: Option<String>,
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.chars().all(|character| character.is_alphanumeric() || punctuation.contains(character))
}

/// `user@host:port`, where no part could be taken for an option.
fn is_authority(authority: &str) -> bool {
    is_made_of(authority, ".-_@:[]") && authority.split('@').all(|part| !part.is_empty() && !part.starts_with('-'))
}

/// Git's rule for the name of a tag or a branch, less its finer points: a name that breaks those is merely not found.
fn is_revision(name: &str) -> bool {
    let is_forbidden = |character: char| character.is_control() || " ~^:?*[\\".contains(character);
    !(name.is_empty()
        || name.starts_with('-')
        || name.contains(is_forbidden)
        || name.contains("..")
        || name.contains("@{"))
}

fn url_of(address: &str) -> Option<String> {
    let is_plain = match (address.split_once("://"), address.split_once(':')) {
        _ if address.contains(char::is_control) => false,
        (Some(("file", path)), _) => path.starts_with('/'),
        (Some((scheme, rest)), _) => SCHEMES.contains(&scheme) && is_authority(rest.split_once('/')?.0),
        // The short form of SSH, `user@host:path`.
        (None, Some((authority, path))) if authority.contains('@') => {
            is_authority(authority) && !path.starts_with('-') && is_made_of(path, "./-_~")
        }
        (None, _) => {
            let (host, path) = address.split_once('/')?;
            let is_plain =
                is_authority(host) && !host.contains("::") && path.contains('/') && is_made_of(path, "./-_~");
            return is_plain.then(|| format!("https://{address}"));
        }
    };
    is_plain.then(|| address.to_owned())
}

impl Locator {
    pub fn parse(written: &str) -> Result<Self, String> {
        if written.starts_with(['/', '.']) {
            return Ok(Self::Path(written.into()));
        }
        let (address, revision) =
            written.split_once('#').map_or((written, None), |(address, rest)| (address, Some(rest)));
        let url =
            url_of(address).ok_or_else(|| format!("`{address}` is neither a path nor the address of a repository"))?;
        if let Some(revision) = revision.filter(|revision| !is_revision(revision)) {
            return Err(format!("`{revision}` is not the name of a tag, a branch or a commit"));
        }
        Ok(Self::Repository(Repository { url, revision: revision.map(str::to_owned) }))
    }
}

impl Repository {
    pub fn is_local(&self) -> bool {
        self.url.starts_with("file://")
    }

    /// The last part of its address, cut down to what is safe in a file's name.
    pub fn name(&self) -> String {
        let last = self.url.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
        let name = last.strip_suffix(".git").unwrap_or(last).chars();
        let name: String =
            name.filter(|&character| character.is_alphanumeric() || "-_".contains(character)).take(48).collect();
        if name.is_empty() { "package".to_owned() } else { name }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_addresses_pass() {
        for (written, url, revision) in [
            ("example.org/ann/words", "https://example.org/ann/words", None),
            ("example.org/ann/words#v1.2", "https://example.org/ann/words", Some("v1.2")),
            ("ssh://git@example.org:22/words.git#fix/typo", "ssh://git@example.org:22/words.git", Some("fix/typo")),
            ("example.org/ann/words#words@1.2.0", "https://example.org/ann/words", Some("words@1.2.0")),
            ("example.org/ann/words#_dev", "https://example.org/ann/words", Some("_dev")),
            ("git@example.org:ann/words.git", "git@example.org:ann/words.git", None),
            ("file:///srv/my repos/words", "file:///srv/my repos/words", None),
        ] {
            let repository = Repository { url: url.to_owned(), revision: revision.map(str::to_owned) };
            assert_eq!(repository.name(), "words");
            assert_eq!(Locator::parse(written), Ok(Locator::Repository(repository)));
        }
    }

    #[test]
    fn nothing_that_git_could_take_for_an_option_or_a_command_passes() {
        for written in [
            "",
            "words",
            "libs/words",
            "--upload-pack=x/a/b",
            "ext::x/a/b",
            "ext::a@b",
            "helper://example.org/words",
            "ssh://-option/words",
            "ssh://ann@-option/words",
            "-option@example.org:words",
            "git@example.org:-option",
            "file://relative",
            "https://example.org/a\nb",
            "example.org/ann/words#",
            "example.org/ann/words#--all",
            "example.org/ann/words#a..b",
            "example.org/ann/words#main:file",
            "example.org/ann/words#main^{tree}",
            "example.org/ann/words#main@{1}",
        ] {
            assert!(Locator::parse(written).is_err(), "{written}");
        }
    }
}
