//! Types in words.

use std::sync::Arc;

use pit_abi::Kinds;
use pit_frontend::tree::FunctionId;

use super::{Type, Types};
use crate::file::File;

/// The most fields that are shown of the outermost record, and of one inside it.
const FIELD_LIMITS: [usize; 2] = [40, 6];
/// The longest that the outermost record is on one line.
const LINE_WIDTH: usize = 60;
/// What decoded JSON may be, which says nothing to a reader.
const AS_GOOD_AS_ANY: Kinds = Kinds::RECORD.or(Kinds::ARRAY).or(Kinds::LOGICAL).or(Kinds::NUMBER).or(Kinds::TEXT);

impl Types<'_> {
    /// With each field of a record, over several lines if need be.
    pub fn describe_fully(&mut self, shown: &Type) -> String {
        self.describe_within(shown, 3, true)
    }

    /// On one line.
    pub fn describe(&mut self, shown: &Type) -> String {
        self.describe_within(shown, 2, false)
    }

    /// `depth` is how many levels of arrays and records are opened.
    fn describe_within(&mut self, shown: &Type, depth: u32, is_outermost: bool) -> String {
        if shown.kinds.is_empty() || AS_GOOD_AS_ANY.within(shown.kinds) {
            return "any".to_owned();
        }
        let plain = [Kinds::LOGICAL, Kinds::NUMBER, Kinds::TEXT, Kinds::BLOB, Kinds::REGEX, Kinds::ACTOR];
        let kinds = [Kinds::RECORD, Kinds::ARRAY, Kinds::FUNCTION].into_iter().chain(plain).chain([Kinds::NULL]);
        let word = |kind: Kinds| {
            let detailed = match kind {
                _ if depth == 0 => None,
                Kinds::RECORD => self.describe_record(shown, depth, is_outermost),
                Kinds::ARRAY => self
                    .contents(&self.arrays(shown))
                    .map(|element| format!("[{}]", self.describe_within(&element, depth - 1, is_outermost))),
                Kinds::FUNCTION => match &self.functions(shown)[..] {
                    [(file, function)] => Some(format!("function({})", parameter_names(file, *function).join(", "))),
                    _ => None,
                },
                _ => None,
            };
            detailed.unwrap_or_else(|| kind.type_name().to_owned())
        };
        kinds.filter(|&kind| shown.kinds.meets(kind)).map(word).collect::<Vec<_>>().join(" | ")
    }

    fn describe_record(&mut self, shown: &Type, depth: u32, is_outermost: bool) -> Option<String> {
        let (keys, limit) = (self.keys(shown), FIELD_LIMITS[usize::from(!is_outermost)]);
        let known = Type { is_open: false, ..shown.clone() };
        let field = |key: &String| {
            let value = self.field(&known, key);
            let key = if crate::features::is_name(key) { key.clone() } else { format!("{key:?}") };
            format!("{key}: {}", self.describe_within(&value, depth - 1, false))
        };
        let mut fields: Vec<_> = keys.iter().take(limit).map(field).collect();
        fields.extend((keys.len() > limit || shown.is_open).then(|| "...".to_owned()));
        let line = format!("{{{}}}", fields.join(", "));
        let is_tall = is_outermost && line.len() > LINE_WIDTH;
        (!keys.is_empty()).then(|| if is_tall { format!("{{\n  {}\n}}", fields.join(",\n  ")) } else { line })
    }

    /// Each parameter with its type, and the type of the result.
    pub fn signature(&mut self, file: &Arc<File>, function: FunctionId) -> (Vec<String>, String) {
        let names = parameter_names(file, function).into_iter().zip(file.scopes.of(function).bindings.ids());
        let parameter = |(name, binding): (&str, _)| {
            let given = self.of_binding(file, binding);
            format!("{name}: {}", self.describe(&given))
        };
        let (parameters, result) = (names.map(parameter).collect(), self.result(file, function));
        (parameters, self.describe(&result))
    }
}

fn parameter_names(file: &File, function: FunctionId) -> Vec<&str> {
    let tree = file.tree();
    tree.parameters[tree.functions[function].parameters].iter().map(|it| tree.text(it.name.symbol)).collect()
}
