//! Functions, operations and types in the language's own words. Nothing here names a part of `pit`.

use pit_facts::{Fact, NumberForm, Point};
use pit_frontend::globals::written_name;
use pit_spine::Body;
use pit_unit_format::Opcode;

use crate::Subject;
use crate::walk::symbol;

/// A bound beyond this says only how the analysis widens, or how long an array can be.
const LARGEST_BOUND: f64 = 1e9;

/// What a program calls a function: `json.decode`, for one of a core module's.
pub fn function_name(body: Body<'_>) -> String {
    let module = body.module.path.trim_start_matches("core/").split(['/', '.']).next().unwrap_or_default();
    match body.name() {
        name if !body.is_builtin() => name.to_owned(),
        name if module == "prelude" => {
            written_name(name).unwrap_or_else(|| name.trim_start_matches('_').replace('_', " "))
        }
        name => format!("{module}.{}", name.trim_start_matches('_')),
    }
}

/// Whether it is a helper of built-in code, which no program can name.
pub fn is_private(body: Body<'_>) -> bool {
    body.is_builtin() && body.name().starts_with(['_', '<']) && written_name(body.name()).is_none()
}

/// A type with the bounds that are worth reading, rounded outward.
pub fn type_name(mut fact: Fact) -> String {
    let at_most = |bound: f64| match (bound * 1000.0).floor() {
        _ if bound < -LARGEST_BOUND => f64::MIN,
        _ if bound > LARGEST_BOUND => LARGEST_BOUND,
        thousandths => (thousandths - f64::from(thousandths / 1000.0 > bound)) / 1000.0,
    };
    let is_short_constant = fact.low == fact.high && fact.low.to_string().len() <= 12;
    if fact.low <= fact.high && !is_short_constant {
        // Adding zero makes a negative one positive.
        (fact.low, fact.high) = (at_most(fact.low) + 0.0, -at_most(-fact.high) + 0.0);
    }
    // The other forms are guesses.
    if fact.form != NumberForm::Whole {
        fact.form = NumberForm::Loose;
    }
    fact.to_string()
}

impl Subject<'_> {
    pub(crate) fn opcode(self, point: Point) -> Opcode {
        self.body(point.context).code.ops[point.pc as usize].opcode()
    }

    /// The built-in function that the program called to come to a point in built-in code, as far as inlining shows.
    pub(crate) fn built_in_at(self, point: Point) -> String {
        let bodies = self.link.facts.inlined_at(point).map(|outer| self.body(outer.context));
        match bodies.take_while(Body::is_builtin).filter(|&body| !is_private(body)).last() {
            Some(body) => format!("`{}`", function_name(body)),
            None => "a built-in function".to_owned(),
        }
    }

    /// What an operation is, to stand as the subject of a sentence.
    pub(crate) fn operation(self, point: Point) -> String {
        use Opcode::*;
        let (body, opcode) = (self.body(point.context), self.opcode(point));
        let key = || body.text(body.code.operands(point.pc)[1]).map(|key| self.link.spine.text(key));
        let access = |verb: &str| key().map_or_else(|| format!("{verb} `[...]`"), |key| format!("{verb} `.{key:.40}`"));
        match opcode {
            _ if let Some(symbol) = symbol(opcode) => format!("`{symbol}`"),
            Equal => "`==`".into(),
            Join => "`&`".into(),
            JoinSpaced => "`&&&`".into(),
            Floor | Abs | Min | Max | Length | In | Delete | Disrupt => format!("`{}`", opcode.name()),
            Get | Method | Element => access("reading"),
            Set => access("storing in"),
            Push => "appending".into(),
            Pop => "popping".into(),
            Template | Display => "a template".into(),
            Regex => "a regex".into(),
            Import => "`use`".into(),
            NewRecord | Inherit | NewArray | Reserve | Closure | NewCell => "allocating".into(),
            GetVariable | SetVariable | GetCell | SetCell | Capture | Watch => "a variable".into(),
            Call | TailCall | Callback | Apply | Attempt | Parameter | Return => "a call".into(),
            Native => self.built_in_at(point),
            _ => "an operation".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_short_and_still_hold() {
        let name = |form, low, high| type_name(Fact::numbers(form, low, high));
        assert_eq!(name(NumberForm::Whole, 0.0, 1125899906842623.0), "number (whole 0..)");
        assert_eq!(name(NumberForm::Whole, -7.0, 0.0), "number (whole -7..0)");
        assert_eq!(name(NumberForm::Fraction, 1.0 / 3.0, 2.0 / 3.0), "number (0.333..0.667)");
        assert_eq!(name(NumberForm::Fraction, 0.0001, 0.0001), "number (0.0001)");
        assert_eq!(name(NumberForm::Loose, -3e17, 3e17), "number");
    }
}
