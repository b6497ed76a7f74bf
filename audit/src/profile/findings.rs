//! The few things that cost most, each with its cause and what to write instead.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use super::{Cost, Line, Scale};
use crate::explain::{Advice, Cause, Kind, Remark, for_plain_work};

const LIMIT: usize = 4;
/// The least share of the time that is worth a change.
const LEAST_SHARE: f64 = 0.05;
/// A line with no advice of its own is named if it takes this much, and the findings together take less than twice that.
const PLAIN_SHARE: f64 = 0.15;

#[derive(Serialize)]
pub(super) struct Finding {
    pub file: String,
    pub line: u32,
    pub text: String,
    /// The files and lines of the rest of its cost, which has the same cause.
    pub other_lines: BTreeSet<(String, u32)>,
    /// Of the time, from 0 to 1, with its part of the collector's.
    pub share: f64,
    #[serde(flatten)]
    pub cost: Cost,
    #[serde(flatten)]
    pub advice: Advice,
    pub cause: Option<Cause>,
}

pub(super) fn find(lines: &[Line], scale: Scale) -> Vec<Finding> {
    let cost_of = |remark: &Remark| remark.cost.unwrap_or_default();
    let mut remarks =
        Vec::from_iter(lines.iter().flat_map(|line| line.remarks.iter().map(move |remark| (line, remark))));
    remarks.retain(|&(_, remark)| cost_of(remark).is_any());
    // A check has no advice of its own, but may join a finding.
    remarks.sort_by_key(|&(_, remark)| (remark.said.advice.is_none(), Reverse(scale.rank(cost_of(remark)))));
    let mut findings = Vec::<Finding>::new();
    for (line, remark @ Remark { said, .. }) in remarks {
        // Where a built-in function's own slow path is hot, that says more than its name does.
        let slow =
            line.remarks.iter().filter(|other| other.column == remark.column && other.said.kind == Kind::SlowPath);
        if said.kind == Kind::Inlined
            && 2.0 * slow.map(|it| scale.share(cost_of(it))).sum::<f64>() > scale.share(cost_of(remark))
        {
            continue;
        }
        match (findings.iter_mut().find(|finding| finding.covers(line, remark)), &said.advice) {
            (Some(finding), _) => finding.add(line, cost_of(remark), scale),
            (None, Some(advice)) => {
                findings.push(Finding::new(line, advice.clone(), said.cause.clone(), cost_of(remark), scale))
            }
            (None, None) => {}
        }
    }
    findings.retain(|finding| finding.share >= LEAST_SHARE);
    if findings.iter().map(|finding| finding.share).sum::<f64>() < 2.0 * PLAIN_SHARE {
        let is_named = |line: &Line| findings.iter().any(|finding| finding.is_on(line));
        let plain = lines.iter().find(|line| scale.share(line.own) >= PLAIN_SHARE && !is_named(line));
        findings.extend(plain.map(|line| Finding::new(line, for_plain_work(), None, line.own, scale)));
    }
    findings.sort_by_key(|finding| Reverse(scale.rank(finding.cost)));
    findings.truncate(LIMIT);
    findings
}

impl Finding {
    fn new(line: &Line, advice: Advice, cause: Option<Cause>, cost: Cost, scale: Scale) -> Self {
        let (file, text, other_lines) = (line.file.clone(), line.text.clone(), BTreeSet::new());
        Self { file, line: line.line, text, other_lines, share: scale.share(cost), cost, advice, cause }
    }

    fn is_on(&self, line: &Line) -> bool {
        (&self.file, self.line) == (&line.file, line.line)
    }

    /// Whether one change would deal with both: they have one cause, or fixes that start alike and either share a line
    /// or are about how data is reached, which is decided where it is made.
    fn covers(&self, line: &Line, Remark { said, .. }: &Remark) -> bool {
        let has_same_fix = said
            .advice
            .as_ref()
            .is_some_and(|other| other.fix.split(". ").next() == self.advice.fix.split(". ").next());
        let has_same_cause = said.cause.is_some() && said.cause == self.cause;
        let shares_line = self.is_on(line) || self.other_lines.contains(&(line.file.clone(), line.line));
        let is_same_access = said.kind == Kind::Generic && said.cause == self.cause;
        has_same_fix && (shares_line || has_same_cause || is_same_access) || said.kind == Kind::Check && has_same_cause
    }

    fn add(&mut self, line: &Line, cost: Cost, scale: Scale) {
        self.cost = self.cost + cost;
        self.share = scale.share(self.cost);
        if !self.is_on(line) {
            self.other_lines.insert((line.file.clone(), line.line));
        }
    }
}
