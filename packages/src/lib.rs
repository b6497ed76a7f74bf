//! Manifests, the lock file, fetching, and the file that a use path names.
