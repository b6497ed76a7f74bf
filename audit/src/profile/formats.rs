//! A profile's stacks, for other tools.

use std::collections::BTreeMap;
use std::io::Write;

use pit_image::Encoder;
use serde::{Serialize, Serializer};

use super::stacks::FrameKind;
use super::{Cost, Flame, Report};

/// In JSON each stack spells its frames out.
pub(super) fn with_titles<S: Serializer>(flame: &Flame, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Stack {
        frames: Vec<(String, FrameKind)>,
        #[serde(flatten)]
        cost: Cost,
    }
    let frame = |&index: &usize| (flame.callees[index].title(), flame.callees[index].kind);
    let stacks =
        flame.stacks.iter().map(|(frames, cost)| Stack { frames: frames.iter().map(frame).collect(), cost: *cost });
    serializer.collect_seq(stacks)
}

impl Report {
    /// The folded stacks of time, as flame graph tools read them.
    pub fn folded(&self) -> String {
        self.fold(|cost| cost.samples)
    }

    /// The same for allocation, in bytes.
    pub fn folded_allocation(&self) -> String {
        self.fold(|cost| cost.allocated_bytes)
    }

    fn fold(&self, weight: fn(Cost) -> u64) -> String {
        let Flame { callees, stacks } = &self.stacks;
        let line = |(frames, cost): &(Vec<usize>, Cost)| {
            let names = Vec::from_iter(frames.iter().map(|&it| callees[it].title().replace([';', '\n', '\r'], "_")));
            format!("{} {}\n", names.join(";"), weight(*cost))
        };
        stacks.iter().filter(|&&(_, cost)| weight(cost) != 0).map(line).collect()
    }

    /// A compressed `Profile` of pprof's `profile.proto`, whose field numbers these are.
    pub fn pprof(&self) -> Vec<u8> {
        let (mut profile, mut texts) = (Message::default(), Texts::default());
        texts.index("");
        for (name, unit) in
            [("samples", "count"), ("alloc_space", "bytes"), ("inuse_space", "bytes"), ("cpu", "nanoseconds")]
        {
            profile.message(1, Message::default().number(1, texts.index(name)).number(2, texts.index(unit)));
        }
        let period = self.summary.seconds * 1e9 / self.summary.total.samples.max(1) as f64;
        let mut locations = BTreeMap::new();
        for (frames, cost) in &self.located {
            let mut sample = Message::default();
            for &frame in frames.iter().rev() {
                let next = locations.len() as u64 + 1;
                sample.number(1, *locations.entry(frame).or_insert(next));
            }
            for value in [cost.samples, cost.allocated_bytes, cost.live_bytes, (cost.samples as f64 * period) as u64] {
                sample.number(2, value);
            }
            profile.message(2, &sample);
        }
        for ((callee, line), id) in locations {
            let mut place = Message::default();
            place.number(1, callee as u64 + 1).number(2, line.into());
            profile.message(4, Message::default().number(1, id).message(4, &place));
        }
        for (id, callee) in (1..).zip(&self.stacks.callees) {
            let (file, line) = callee.source.clone().unwrap_or_default();
            // pprof merges functions by name, and many are `<anonymous>` or `<top>`.
            let (name, file) = (texts.index(&callee.title()), texts.index(&file));
            profile.message(5, Message::default().number(1, id).number(2, name).number(4, file).number(5, line.into()));
        }
        profile.0.bytes(texts.table.0.as_bytes());

        let mut compressor = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        compressor.write_all(profile.0.as_bytes()).and_then(|()| compressor.finish()).expect("it writes to memory")
    }
}

/// The fields of a protocol buffer.
#[derive(Default)]
struct Message(Encoder);

impl Message {
    fn number(&mut self, field: u8, value: u64) -> &mut Self {
        self.0.u8(field << 3).uleb128(value);
        self
    }

    fn bytes(&mut self, field: u8, bytes: &[u8]) -> &mut Self {
        self.0.u8(field << 3 | 2).uleb128(bytes.len() as u64).bytes(bytes);
        self
    }

    fn message(&mut self, field: u8, message: &Self) -> &mut Self {
        self.bytes(field, message.0.as_bytes())
    }
}

/// A profile's table of strings.
#[derive(Default)]
struct Texts {
    table: Message,
    count: u64,
}

impl Texts {
    fn index(&mut self, text: &str) -> u64 {
        if text.is_empty() && self.count > 0 {
            return 0;
        }
        self.table.bytes(6, text.as_bytes());
        self.count += 1;
        self.count - 1
    }
}
