//! The buffers that the editor has open, and the names that it knows files by.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Location, TextDocumentContentChangeEvent, TextDocumentItem, Uri};
use pit_diagnostics::Diagnostic;

use crate::analysis::Analysis;
use crate::features::FileSpan;
use crate::file::File;
use crate::protocol::{Lines, path_of, uri_of};
use crate::workspace::real;

pub struct Document {
    pub uri: Uri,
    pub path: PathBuf,
    pub version: i32,
    text: String,
    /// A burst of edits is parsed only once.
    file: OnceCell<Arc<File>>,
    pub analysis: Option<Arc<Analysis>>,
    /// Those of this text alone, once they have been worked out.
    pub own_diagnostics: Option<Vec<Diagnostic>>,
    pub program_diagnostics: Vec<Diagnostic>,
}

impl Document {
    pub fn file(&self) -> &Arc<File> {
        self.file.get_or_init(|| Arc::new(File::new(self.path.clone(), self.text.clone())))
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.own_diagnostics.iter().flatten().chain(&self.program_diagnostics)
    }
}

pub struct Documents {
    /// The one that was last edited comes first.
    pub open: Vec<Document>,
    /// Each folder's real path, and the editor's, which may go through a symbolic link.
    folders: Vec<(PathBuf, PathBuf)>,
}

impl Documents {
    pub fn new(folders: impl Iterator<Item = PathBuf>) -> Self {
        Self { open: Vec::new(), folders: folders.map(|folder| (real(&folder), folder)).collect() }
    }

    pub fn real_folders(&self) -> Vec<PathBuf> {
        self.folders.iter().map(|(real, _)| real.clone()).filter(|folder| folder.is_absolute()).collect()
    }

    pub fn get(&self, uri: &Uri) -> Option<&Document> {
        self.open.iter().find(|document| document.uri == *uri)
    }

    pub fn files(&self) -> Vec<Arc<File>> {
        self.open.iter().map(|document| Arc::clone(document.file())).collect()
    }

    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        self.close(&uri);
        let path = real(&path_of(&uri));
        let (file, analysis, own_diagnostics, program_diagnostics) = Default::default();
        self.open
            .insert(0, Document { uri, path, version, text, file, analysis, own_diagnostics, program_diagnostics });
    }

    pub fn close(&mut self, uri: &Uri) -> Option<Document> {
        Some(self.open.remove(self.open.iter().position(|document| document.uri == *uri)?))
    }

    pub fn change(&mut self, uri: &Uri, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        let Some(Document { uri, path, mut text, analysis, .. }) = self.close(uri) else { return };
        for change in changes {
            match change.range {
                Some(range) => text.replace_range(Lines::new(&text).span(&text, range).range(), &change.text),
                None => text = change.text,
            }
        }
        let (file, own_diagnostics, program_diagnostics) = Default::default();
        self.open
            .insert(0, Document { uri, path, version, text, file, analysis, own_diagnostics, program_diagnostics });
    }

    /// Nothing for a core module, which is no file.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        let open = self.open.iter().find(|document| document.path == path).map(|document| document.uri.clone());
        let spelt = || self.folders.iter().find_map(|(real, spelt)| Some(spelt.join(path.strip_prefix(real).ok()?)));
        open.or_else(|| uri_of(spelt().as_deref().unwrap_or(path)))
    }

    pub fn location(&self, place: &FileSpan) -> Option<Location> {
        Some(Location::new(self.uri(&place.file.path)?, place.file.range(place.span)))
    }
}
