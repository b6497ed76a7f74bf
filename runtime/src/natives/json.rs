//! The module `json`, without its callbacks.

use pit_abi::Value;

use crate::json::{self, Mistake, Source};
use crate::text::{self, Builder};
use crate::{Actor, Array, Blob, Fault, Outcome, Record};

/// An empty indent means the compact form.
pub fn json_encode(actor: &mut Actor, value: Value, indent: Value) -> Outcome {
    json::encode(actor, value, text::chars(&indent)).map_err(|_| Fault::InvalidArgument("json.encode"))
}

pub fn json_null(actor: &mut Actor) -> Outcome {
    Ok(Blob::from_bytes(actor, json::NULL_MARK).stone())
}

pub fn json_decode(actor: &mut Actor, source: Value) -> Outcome {
    const NAME: &str = "json.decode";
    let source = source.is_text().then(|| Source::of(&source)).ok_or(Fault::InvalidArgument(NAME))?;
    read(actor, &source).map_err(|mistake| refusal(actor, NAME, &source, mistake))
}

/// `{value}`, or `{error, line, column}`.
pub fn json_parse(actor: &mut Actor, source: Value) -> Outcome {
    let source = Source::of(&source);
    Ok(match read(actor, &source) {
        Ok(value) => parsed(actor, value),
        Err(Mistake { at, complaint }) => {
            let error = text::from_str(actor, complaint);
            refused(actor, error, source.position(at))
        }
    })
}

/// What a parser gives for a text that it takes.
pub(super) fn parsed(actor: &mut Actor, value: Value) -> Value {
    Record::from_fields(actor, &[(text::short("value"), value)]).value()
}

/// What a parser gives for a text that it refuses at this line and column.
pub(super) fn refused(actor: &mut Actor, error: Value, position: [usize; 2]) -> Value {
    let [line, column] = position.map(|count| Value(count as u64));
    let fields = [(text::short("column"), column), (text::short("error"), error), (text::short("line"), line)];
    Record::from_fields(actor, &fields).value()
}

/// What [`json_rewrite`] takes. Its first element is the document's value, if that is an array or a record.
pub fn json_origins(actor: &mut Actor, source: Value) -> Outcome {
    let source = Source::of(&source);
    let root = source.outline().map_err(|mistake| refusal(actor, "json.edit", &source, mistake))?;
    let (value, origins) = (json::read(actor, &source).unwrap_or(Value::NULL), Array::new(actor, 0));
    json::list_origins(actor, &source, &root, value, origins);
    Ok(origins.value())
}

pub fn json_rewrite(actor: &mut Actor, source: Value, origins: Value) -> Outcome {
    let source = Source::of(&source);
    let parts = source.outline().ok().zip(Array::of(origins));
    let rewritten = parts.and_then(|(root, origins)| json::rewrite(actor, &source, &root, origins).ok());
    rewritten.ok_or(Fault::InvalidArgument("json.edit"))
}

/// The reader does not stop to say what is wrong, so a text that it refuses is read again.
fn read(actor: &mut Actor, source: &Source<'_>) -> Result<Value, Mistake> {
    json::read(actor, source).ok_or_else(|| source.outline().err().expect("both readers take the same texts"))
}

#[cold]
fn refusal(actor: &mut Actor, name: &str, source: &Source<'_>, Mistake { at, complaint }: Mistake) -> Fault {
    let mut message = Builder::new();
    message.push_str(name);
    for (label, count) in [": invalid argument: line ", ", column "].into_iter().zip(source.position(at)) {
        message.push_str(label);
        message.push_display(Value(count as u64));
    }
    message.push_str(": ");
    message.push_str(complaint);
    Fault::Text(message.finish(actor))
}
