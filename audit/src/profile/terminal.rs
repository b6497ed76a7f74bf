//! A profile, for a terminal.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use super::findings::Finding;
use super::{Actor, Cost, Function, Line, Report, Routine};
use crate::explain::{Cause, Remark, Said};
use crate::text::{LINE_WIDTH, percent, rounded_bytes, table, wrapped};

/// With fewer samples of time than this, shares mean little.
const FEW_SAMPLES: u64 = 50;
/// Less live memory than this is only a few samples.
const LEAST_PEAK: u64 = 2 << 20;
/// How many of a line's remarks are shown, unless all are asked for.
const REMARK_LIMIT: usize = 3;

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (summary, Cost { samples, allocated_bytes, .. }) = (&self.summary, self.summary.total);
        writeln!(formatter, "{}", summary.heading)?;
        writeln!(formatter, "{:.2} s of processor time in {samples} samples", summary.seconds)?;
        let (bytes, collector) = (rounded_bytes(allocated_bytes), percent(summary.collector_samples, samples));
        writeln!(formatter, "about {bytes} allocated; the collector took {collector} of the time")?;
        if let Some(failure) = &summary.failure {
            writeln!(formatter, "The program ended with {failure}, so this is not a whole run.")?;
        }
        if samples < FEW_SAMPLES {
            writeln!(formatter, "That is too few samples to trust the shares of time: give the program more work.")?;
        }
        if let Some(comparison) = &summary.comparison {
            write!(formatter, "\n{comparison}")?;
        }
        (1..).zip(&summary.findings).try_for_each(|(number, finding)| write_finding(formatter, number, finding))?;
        self.write_lines(formatter)?;
        let function = |Function { name, own, total, .. }: &Function| {
            let [time, bytes, name] = self.columns(*own, name.clone());
            [time, percent(total.samples, samples), bytes, name]
        };
        let functions = summary.functions.iter().take(self.top).map(function);
        table(formatter, ["time", "with callees", "allocated", "function"], functions)?;
        let routine = |it: &Routine| self.columns(it.cost, it.name.clone());
        table(formatter, ["time", "allocated", "built in"], summary.routines.iter().take(self.top).map(routine))?;
        let actor = |it: &Actor| self.columns(it.cost, format!("#{} {}", it.number, it.program));
        let actors = summary.actors.iter().take(self.top).filter(|_| summary.actors.len() > 1);
        table(formatter, ["time", "allocated", "actor"], actors.map(actor))?;
        self.write_memory(formatter)
    }
}

fn write_finding(formatter: &mut fmt::Formatter<'_>, number: usize, finding: &Finding) -> fmt::Result {
    let Finding { file, line, text, other_lines, share, cost, advice, cause } = finding;
    let bytes = (cost.allocated_bytes > 0).then(|| format!(", and allocates {}", rounded_bytes(cost.allocated_bytes)));
    let others = match other_lines.len() {
        0 => String::new(),
        1 => ", with 1 other line,".to_owned(),
        count => format!(", with {count} other lines,"),
    };
    writeln!(
        formatter,
        "\n{number}. {file}:{line}{others} takes {:.0}% of the time{}",
        100.0 * share,
        bytes.unwrap_or_default()
    )?;
    writeln!(formatter, "   | {text:.LINE_WIDTH$}")?;
    let cause = cause.as_ref().map(|Cause { place, message }| ("from", format!("{place}: {message}")));
    for (title, words) in [("why", advice.why.clone())].into_iter().chain(cause).chain([("fix", advice.fix.clone())]) {
        writeln!(formatter, "   {title:<5} {}", wrapped(&words, 9))?;
    }
    Ok(())
}

impl Report {
    fn columns(&self, cost: Cost, name: String) -> [String; 3] {
        [percent(cost.samples, self.summary.total.samples), rounded_bytes(cost.allocated_bytes), name]
    }

    /// Each once, whatever its column, and the costliest first.
    fn merged<'line>(&self, remarks: &'line [Remark]) -> Vec<(&'line Said, Cost)> {
        let mut costs = BTreeMap::<&Said, Cost>::new();
        for Remark { said, cost, .. } in remarks {
            let sum = costs.entry(said).or_default();
            *sum = *sum + cost.unwrap_or_default();
        }
        let mut merged = Vec::from_iter(costs);
        merged.sort_by_key(|&(_, cost)| Reverse(self.summary.scale().rank(cost)));
        merged
    }

    fn write_lines(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The line that allocates most may take no time itself, and leave it all to the collector.
        let mut lines: Vec<&Line> = self.summary.lines.iter().filter(|line| line.own.is_any()).collect();
        lines.sort_by_key(|line| Reverse(self.summary.scale().rank(line.own)));
        let remark = |(said, cost): (&Said, Cost)| {
            let title = <&str>::from(said.kind);
            let cause = said.cause.as_ref().map(|cause| format!(" (from {})", cause.place)).unwrap_or_default();
            self.columns(cost, format!("    {title:<10}{}{cause}", said.message))
        };
        let rows = lines.into_iter().take(self.top).flat_map(|Line { file, line, text, own, remarks, .. }| {
            let remarks = self
                .merged(remarks)
                .into_iter()
                .take(if self.has_all_remarks { usize::MAX } else { REMARK_LIMIT })
                .map(remark);
            [self.columns(*own, format!("{file}:{line}  {text:.LINE_WIDTH$}"))].into_iter().chain(remarks)
        });
        table(formatter, ["time", "allocated", "line"], rows)
    }

    fn write_memory(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let memory = &self.summary.memory;
        let Some(peak) = memory.peak.filter(|peak| peak.live_bytes >= LEAST_PEAK) else { return Ok(()) };
        write!(
            formatter,
            "\nAbout {} were in use at the peak, after {:.2} s",
            rounded_bytes(peak.live_bytes),
            peak.seconds
        )?;
        let since = memory.earlier.map(|earlier| format!("; growth is since {:.2} s", earlier.seconds));
        writeln!(formatter, "{}.", since.unwrap_or_default())?;
        let mut lines: Vec<&Line> = self.summary.lines.iter().filter(|line| line.own.live_bytes > 0).collect();
        lines.sort_by_key(|line| Reverse(line.own.live_bytes));
        let row = |Line { file, line, text, own, .. }: &Line| {
            let growth = memory.earlier.map(|_| {
                let sign = if own.live_bytes < own.earlier_live_bytes { '-' } else { '+' };
                format!("{sign}{}", rounded_bytes(own.live_bytes.abs_diff(own.earlier_live_bytes)))
            });
            [rounded_bytes(own.live_bytes), growth.unwrap_or_default(), format!("{file}:{line}  {text:.LINE_WIDTH$}")]
        };
        table(formatter, ["live", "growth", "allocated at"], lines.into_iter().take(self.top).map(row))
    }
}
