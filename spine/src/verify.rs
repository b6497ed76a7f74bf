//! The spine's verifier. Each unit was validated alone, so this guarantees what spans units:
//!
//! - the root is a program's index, and each module's ids start where those of the module before it end;
//! - every function belongs to the module whose range holds it;
//! - every import names a module, which is never the prelude, and no file is both used and started;
//! - the prelude exports each function that a `builtin` or an overload asks for;
//! - every text constant has the id of its text, and no two ids have the same text.

use cranelift_entity::EntityRef;
use pit_unit_format::{Constant, Opcode};
use rustc_hash::FxHashSet;

use crate::{Bases, FunctionId, ModuleId, Spine};

impl Spine<'_> {
    /// Gives the first fault, if there is one.
    pub fn verify(&self) -> Result<(), String> {
        self.verify_bases()?;
        self.verify_imports()?;
        self.verify_builtins()?;
        self.verify_texts()
    }

    fn verify_bases(&self) -> Result<(), String> {
        let mut next = [0; 3];
        for (id, &Bases { function, variable, constant }) in &self.bases {
            let (module, unit) = (self.module(id), self.module(id).unit);
            let functions = function..function + unit.function_count();
            let is_own = |index| self.functions.get(FunctionId(index)).is_some_and(|summary| summary.module == id);
            if [function, variable, constant] != next || !functions.clone().all(is_own) {
                return Err(format!("the ids of {} are out of place", module.path));
            }
            next = [functions.end, variable + 1 + unit.variable_count(), constant + unit.constant_count()];
        }
        let totals = [self.functions.len() as u32, self.variable_count(), self.constant_texts.len() as u32];
        if next == totals { Ok(()) } else { Err("the modules do not account for every id".into()) }
    }

    fn verify_imports(&self) -> Result<(), String> {
        let prelude = self.builtins.values().next().map(|&function| self.functions[function].module);
        // Whether each file is a program, once something has said so.
        let mut starts = vec![None; self.modules.len()];
        let mut reach = |target: ModuleId, is_started: bool| {
            let known = starts.get_mut(target.index()).filter(|_| Some(target) != prelude);
            known.is_some_and(|known| *known.get_or_insert(is_started) == is_started)
        };
        if !reach(self.root, true) {
            return Err("the root is no program".into());
        }
        for module in self.modules {
            if module.imports.len() != module.unit.imports().len() {
                return Err(format!("the imports of {} are not all resolved", module.path));
            }
            for (import, &target) in module.unit.imports().zip(module.imports) {
                if !reach(ModuleId(target), import.starts) {
                    return Err(format!("`{}` in {} names no file of its kind", import.path, module.path));
                }
            }
        }
        Ok(())
    }

    fn verify_builtins(&self) -> Result<(), String> {
        for body in self.functions().map(|function| self.body(function)) {
            let mut names = body.code.ops.iter().filter_map(|op| match op.opcode() {
                Opcode::Builtin => Some(body.module.unit.text(op.immediate)),
                opcode => opcode.overload().map(|(_, name)| name),
            });
            if let Some(name) = names.find(|name| !self.builtins.contains_key(name)) {
                return Err(format!("{} needs `{name}`, which the prelude lacks", body.module.path));
            }
        }
        Ok(())
    }

    fn verify_texts(&self) -> Result<(), String> {
        for (id, bases) in &self.bases {
            let module = self.module(id);
            for index in 0..module.unit.constant_count() {
                let expected = if let Constant::Text(text) = module.unit.constant(index) { Some(text) } else { None };
                let found = self.constant_texts[(bases.constant + index) as usize];
                if found.and_then(|text| self.texts.get(text).copied()) != expected {
                    return Err(format!("constant {index} of {} has the wrong text", module.path));
                }
            }
        }
        let mut seen = FxHashSet::default();
        self.texts
            .values()
            .find(|&&text| !seen.insert(text))
            .map_or(Ok(()), |text| Err(format!("{text:?} has two ids")))
    }
}

#[cfg(test)]
mod tests {
    use pit_frontend::Kind;
    use pit_unit_format::{Module, Program};

    use super::*;
    use crate::TextId;

    const PRELUDE: &str = "function print(value) { return value }\nfunction _record_length(record) { return 0 }";
    const MAIN: &str = "def word = use('word')\nprint(length(word), 'shared')";

    /// The verdict on a prelude, a root and a module, after the two changes.
    fn verdict(prelude: &str, relink: fn(&mut Program<'_>), damage: fn(&mut Spine<'_>)) -> Result<(), String> {
        let files: [(&str, &str, Kind, &[u32]); 3] = [
            ("prelude", prelude, Kind::Prelude, &[]),
            ("main.ce", MAIN, Kind::Program, &[2]),
            ("word.cm", "return 'shared'", Kind::Module, &[]),
        ];
        let units = files.map(|(_, source, kind, _)| pit_frontend::compile(source.as_bytes(), kind).unwrap().unit);
        let modules = files.iter().zip(&units);
        let modules =
            modules.map(|(&(path, _, _, imports), unit)| Module { unit: unit.view(), package: "", path, imports });
        let mut program = Program { modules: modules.collect(), prelude: 0, root: 1, libraries: Vec::new() };
        relink(&mut program);
        let mut spine = Spine::new(&program);
        damage(&mut spine);
        spine.verify()
    }

    #[track_caller]
    fn refused(verdict: Result<(), String>, part: &str) {
        assert!(verdict.as_ref().is_err_and(|fault| fault.contains(part)), "{verdict:?}");
    }

    #[test]
    fn a_sound_spine_passes() {
        assert_eq!(verdict(PRELUDE, |_| {}, |_| {}), Ok(()));
    }

    #[test]
    fn imports_must_resolve() {
        let relinked = |relink| verdict(PRELUDE, relink, |_| {});
        refused(relinked(|program| program.modules[1].imports = &[]), "not all resolved");
        refused(relinked(|program| program.modules[1].imports = &[0]), "no file of its kind");
        refused(relinked(|program| program.modules[1].imports = &[1]), "no file of its kind");
        refused(relinked(|program| program.modules[1].imports = &[3]), "no file of its kind");
        refused(relinked(|program| program.root = 3), "the root");
    }

    #[test]
    fn builtins_and_overloads_must_be_there() {
        for name in ["print", "_record_length"] {
            refused(verdict(&PRELUDE.replace(name, "other"), |_| {}, |_| {}), name);
        }
    }

    #[test]
    fn ids_must_be_consistent() {
        let damaged = |damage| verdict(PRELUDE, |_| {}, damage);
        refused(damaged(|spine| spine.bases[ModuleId(2)].variable -= 1), "out of place");
        refused(damaged(|spine| spine.functions[FunctionId(0)].module = ModuleId(1)), "out of place");
        refused(damaged(|spine| spine.is_fixed.push(false)), "every id");
        refused(damaged(|spine| spine.texts[TextId(0)] = "other"), "wrong text");
        refused(damaged(|spine| _ = spine.texts.push("shared")), "two ids");
    }
}
