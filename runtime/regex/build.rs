//! Packs the Unicode data of `regex-syntax` into the tables that `src/syntax/unicode.rs` describes and reads.
//!
//! That crate's own tables are ten times the size, and it takes names more loosely than ECMAScript allows.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind, Literal};
use unicode_script::UnicodeScript;

/// The properties that ECMAScript has, each with all its names.
const BINARY: &str = "Any ASCII Assigned ASCII_Hex_Digit,AHex Alphabetic,Alpha Bidi_Control,Bidi_C Bidi_Mirrored,Bidi_M
    Case_Ignorable,CI Cased Changes_When_Casefolded,CWCF Changes_When_Casemapped,CWCM Changes_When_Lowercased,CWL
    Changes_When_Titlecased,CWT Changes_When_Uppercased,CWU Dash Default_Ignorable_Code_Point,DI Deprecated,Dep
    Diacritic,Dia Emoji Emoji_Component,EComp Emoji_Modifier,EMod Emoji_Modifier_Base,EBase Emoji_Presentation,EPres
    Extended_Pictographic,ExtPict Extender,Ext Grapheme_Base,Gr_Base Grapheme_Extend,Gr_Ext Hex_Digit,Hex
    IDS_Binary_Operator,IDSB IDS_Trinary_Operator,IDST ID_Continue,IDC ID_Start,IDS Ideographic,Ideo Join_Control,Join_C
    Logical_Order_Exception,LOE Lowercase,Lower Math Noncharacter_Code_Point,NChar Pattern_Syntax,Pat_Syn
    Pattern_White_Space,Pat_WS Quotation_Mark,QMark Radical Regional_Indicator,RI Sentence_Terminal,STerm Soft_Dotted,SD
    Terminal_Punctuation,Term Unified_Ideograph,UIdeo Uppercase,Upper Variation_Selector,VS White_Space,space,WSpace
    XID_Continue,XIDC XID_Start,XIDS";

const CATEGORIES: &str = "L,Letter LC,Cased_Letter Lu,Uppercase_Letter Ll,Lowercase_Letter Lt,Titlecase_Letter
    Lm,Modifier_Letter Lo,Other_Letter M,Mark,Combining_Mark Mn,Nonspacing_Mark Mc,Spacing_Mark Me,Enclosing_Mark
    N,Number Nd,Decimal_Number,digit Nl,Letter_Number No,Other_Number P,Punctuation,punct Pc,Connector_Punctuation
    Pd,Dash_Punctuation Ps,Open_Punctuation Pe,Close_Punctuation Pi,Initial_Punctuation Pf,Final_Punctuation
    Po,Other_Punctuation S,Symbol Sm,Math_Symbol Sc,Currency_Symbol Sk,Modifier_Symbol So,Other_Symbol Z,Separator
    Zs,Space_Separator Zl,Line_Separator Zp,Paragraph_Separator C,Other Cc,Control,cntrl Cf,Format Cs,Surrogate
    Co,Private_Use Cn,Unassigned";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let scripts = scripts();
    let tables = [
        ("binary", "", BINARY),
        ("categories", "gc=", CATEGORIES),
        ("scripts", "sc=", &scripts),
        ("script_extensions", "scx=", &scripts),
    ];
    for (file, prefix, entries) in tables {
        let mut table = Vec::new();
        for names in entries.split_whitespace() {
            let bounds = bounds(prefix, names).ok_or_else(|| format!("there is no property {prefix}{names}"))?;
            let mut steps = Vec::new();
            [0].iter().chain(&bounds).zip(&bounds).for_each(|(last, bound)| push_number(&mut steps, bound - last));
            for field in [names.as_bytes(), &steps] {
                push_number(&mut table, field.len() as u32);
                table.extend(field);
            }
        }
        fs::write(out_dir.join(file), table)?;
    }
    Ok(fs::write(out_dir.join("folds.rs"), format!("{:?}", folds()))?)
}

/// The names of the scripts that there is data for.
fn scripts() -> String {
    let all: BTreeSet<_> = ('\0'..=char::MAX).map(|c| c.script()).map(|s| (s.full_name(), s.short_name())).collect();
    let names = all.into_iter().map(|(full, short)| match short {
        "Copt" => format!("{full},{short},Qaac"),
        "Zinh" => format!("{full},{short},Qaai"),
        _ => format!("{full},{short}"),
    });
    names.filter(|names| bounds("sc=", names).is_some()).collect::<Vec<_>>().join(" ")
}

/// Where each of a property's ranges starts and ends.
fn bounds(prefix: &str, names: &str) -> Option<Vec<u32>> {
    let name = names.split(',').next()?;
    // No text holds a surrogate.
    if name == "Cs" {
        return Some(Vec::new());
    }
    let ranges: Vec<(char, char)> = match regex_syntax::parse(&format!(r"\p{{{prefix}{name}}}")).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => class.iter().map(|range| (range.start(), range.end())).collect(),
        HirKind::Literal(Literal(bytes)) => str::from_utf8(&bytes).ok()?.chars().map(|only| (only, only)).collect(),
        _ => return None,
    };
    Some(ranges.into_iter().flat_map(|(first, last)| [first as u32, last as u32 + 1]).collect())
}

/// Seven bits to a byte, the lowest first, with the top bit set in all but the last.
fn push_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn folds() -> Vec<[u32; 4]> {
    let mut runs: Vec<[u32; 4]> = Vec::new();
    for character in ('\0'..=char::MAX).filter(|c| c.is_lowercase() || c.to_lowercase().ne(c.to_uppercase())) {
        let mut cases = ClassUnicode::new([ClassUnicodeRange::new(character, character)]);
        cases.case_fold_simple();
        let point = character as u32;
        match (point - cases.ranges()[0].start() as u32, runs.last_mut()) {
            (0, _) => {}
            (distance, Some([first, last, stride, known]))
                if distance == *known && (point - *last == *stride || first == last && point - *last == 2) =>
            {
                (*stride, *last) = (point - *last, point);
            }
            (distance, _) => runs.push([point, point, 1, distance]),
        }
    }
    runs
}
