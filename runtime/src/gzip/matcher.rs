//! Finds where the input repeats itself.
//!
//! The usual search spends its time on branches that cannot be predicted and on loads that wait for each other. This
//! one has neither. It first links every place in a chunk to the last that began alike. Then it cuts the chunk into
//! *lanes*, and takes a step in all of them at once: it compares a fixed number of candidates for each, and chooses
//! among them by arithmetic, in loops over the lanes that compile to vector instructions.

use alloc::vec::Vec;
use core::array::from_fn;
use core::hint::select_unpredictable;
use core::ops::Range;

use super::chains::{self, Chains, LONG, RING, SHORT};
use super::format::{LONGEST_MATCH, SHORTEST_MATCH, WINDOW};
use super::token::Token;
use crate::system::vectors::{self, Vectors};

pub const CHUNK: usize = RING - WINDOW;
/// How far past a place anything reads.
const MARGIN: usize = 320;
/// Reading past a chunk has replaced the first bytes of the one before.
const REACH: u32 = (WINDOW - MARGIN) as u32;
const LANE_COUNT: usize = 16;
/// Room for a lane's tokens. An odd number of cache lines keeps the lanes in different sets.
const LANE_ROOM: usize = CHUNK / LANE_COUNT + 16;
/// Candidates are compared by this many bytes. Only the one that is chosen is followed further.
const GLANCE: usize = 32;

/// A candidate is the next in a chain, which starts this far ahead of the lane's place. The low levels use two.
const PROBES: [(usize, usize); 7] = [(SHORT, 0), (SHORT, 1), (LONG, 0), (LONG, 0), (LONG, 1), (LONG, 1), (LONG, 2)];
const QUICK_PROBES: usize = 2;
const QUICK_LEVELS: usize = 3;
/// An input smaller than this has such short chains that it gets as much from two.
const SMALL_INPUT: usize = 4 << 10;
/// How often each level, from 1, makes its probes for one step.
const ROUNDS: [usize; 9] = [1, 2, 3, 1, 1, 1, 2, 4, 12];

type Each<T> = [T; LANE_COUNT];

/// Up to two bytes and then a match. From the highest bit: its worth, the match's end and its start as offsets from
/// the lane's place, and its distance. So the greatest is the best.
#[derive(Clone, Copy)]
struct Choice(i32);

impl Choice {
    /// Two bytes alone. Its worth is zero, and its start is beyond its end.
    const NO_MATCH: Self = Self(2 << 17 | 3 << 15);
    /// A match that ends here may go on.
    const FARTHEST_END: u32 = GLANCE as u32 - 1;
    /// In halves of a bit: what a byte costs outside a match, and what putting a match off by one does.
    const BYTE_COST: i32 = 11;
    const DELAY_COST: i32 = 4;

    /// `same` has a bit for each byte from the lane's place on that is the same at this distance.
    #[inline(always)]
    fn new(same: u32, distance: u32, ahead: usize) -> Self {
        let skippable = (1 << ahead) - 1;
        let start = (!same & skippable).min(2) as i32;
        let differs = !(same | skippable) | 1 << Self::FARTHEST_END;
        let end = logarithm(differs & differs.wrapping_neg());
        // Less than three bytes are worth less than no match.
        let worth = (end - start - 2) * Self::BYTE_COST - start * Self::DELAY_COST - 2 * logarithm(distance) - 1;
        Self(worth << 22 | end << 17 | start << 15 | distance as i32)
    }

    #[inline(always)]
    fn end(self) -> u32 {
        (self.0 >> 17 & 31) as u32
    }

    #[inline(always)]
    fn start(self) -> u32 {
        (self.0 >> 15 & 3) as u32
    }

    #[inline(always)]
    fn token(self) -> Token {
        Token::of_match(self.end().saturating_sub(self.start()), (self.0 & 0x7FFF) as u32)
    }
}

/// Any processor can make floats of a vector of integers, and few can count their zeros.
#[inline(always)]
fn logarithm(number: u32) -> i32 {
    i32::from(((number as i32 as f32).to_bits() >> 23) as u8) - 127
}

/// What it held before an input has no effect on that input's tokens.
pub struct Matcher {
    /// The end repeats the start.
    ring: [u8; RING + MARGIN],
    chains: [Chains; 2],
    found: [Token; LANE_COUNT * LANE_ROOM],
}

/// The lanes that have yet to reach their ends come first.
struct Walk {
    active: usize,
    places: Each<u32>,
    ends: Each<u32>,
    /// Where each one's next token goes.
    cursors: Each<u32>,
    /// The last places and cursors of those that have finished, in their first order.
    endings: Each<(usize, usize)>,
}

impl Walk {
    #[inline(always)]
    fn retire_finished(&mut self) {
        for lane in (0..self.active).rev() {
            let (place, cursor) = (self.places[lane], self.cursors[lane] as usize);
            if place >= self.ends[lane] {
                self.endings[cursor / LANE_ROOM] = (place as usize, cursor);
                self.active -= 1;
                for column in [&mut self.places, &mut self.ends, &mut self.cursors] {
                    column[lane] = column[self.active];
                }
                self.ends[self.active] = u32::MAX;
            }
        }
    }
}

impl Matcher {
    /// Adds the tokens for the chunk at `start`. An input's chunks must come in order.
    pub fn parse(&mut self, input: &[u8], start: usize, level: usize, tokens: &mut Vec<Token>) {
        let chunk = start % RING..start % RING + CHUNK.min(input.len() - start);
        self.load(&input[start..], &chunk);
        let (history, rounds) = (if start == 0 { 0 } else { REACH }, ROUNDS[level - 1]);
        let endings = if level <= QUICK_LEVELS || input.len() < SMALL_INPUT {
            chains::link::<1>(&mut self.chains, &self.ring, &chunk, input.len(), start == 0);
            self.walk::<QUICK_PROBES>(&chunk, history, rounds)
        } else {
            chains::link::<2>(&mut self.chains, &self.ring, &chunk, input.len(), start == 0);
            self.walk::<{ PROBES.len() }>(&chunk, history, rounds)
        };
        self.join(&chunk, endings, tokens);
    }

    fn load(&mut self, rest: &[u8], chunk: &Range<usize>) {
        let room = &mut self.ring[chunk.start..chunk.end + MARGIN];
        let (filled, padding) = room.split_at_mut(room.len().min(rest.len()));
        filled.copy_from_slice(&rest[..filled.len()]);
        padding.fill(0);
        if chunk.start == 0 {
            self.ring.copy_within(..MARGIN, RING);
        }
    }

    /// `history` is how much of the input before the chunk can be matched.
    #[inline(never)]
    fn walk<const COUNT: usize>(&mut self, chunk: &Range<usize>, history: u32, rounds: usize) -> Each<(usize, usize)> {
        let mut walk = Walk {
            active: LANE_COUNT,
            places: from_fn(|lane| boundary(chunk, lane) as u32),
            ends: from_fn(|lane| boundary(chunk, lane + 1) as u32),
            cursors: from_fn(|lane| (lane * LANE_ROOM) as u32),
            endings: [(0, 0); _],
        };
        vectors::with_widest(
            #[inline(always)]
            |vectors| {
                let mut same = [[0; LANE_COUNT]; COUNT];
                loop {
                    if (0..LANE_COUNT).fold(false, |any, lane| any | (walk.places[lane] >= walk.ends[lane])) {
                        walk.retire_finished();
                        if walk.active == 0 {
                            return walk.endings;
                        }
                    }
                    let best = self.choose(vectors, &walk, history, rounds, &mut same);
                    self.take(vectors, &mut walk, best);
                }
            },
        )
    }

    #[inline(always)]
    fn choose<const COUNT: usize>(
        &self,
        vectors: Vectors,
        walk: &Walk,
        history: u32,
        rounds: usize,
        same: &mut [Each<u32>; COUNT],
    ) -> Each<Choice> {
        let (mut best, mut links) = ([Choice::NO_MATCH; LANE_COUNT], [[0; LANE_COUNT]; COUNT]);
        for (links, (_, ahead)) in links.iter_mut().zip(PROBES) {
            *links = from_fn(|lane| (walk.places[lane] + ahead as u32) as u16);
        }
        for _ in 0..rounds {
            for lane in 0..walk.active.min(LANE_COUNT) {
                let here = self.glance(walk.places[lane] as u16);
                for probe in 0..COUNT {
                    let (chain, ahead) = PROBES[probe];
                    // Two probes that are alike take turns along one chain.
                    let is_twin = |other: &usize| *other < COUNT && PROBES[*other] == PROBES[probe];
                    let leader = [probe.wrapping_sub(1), probe + 1].into_iter().find(is_twin).unwrap_or(probe);
                    let earlier = self.chains[chain].before(links[leader][lane]);
                    links[probe][lane] = earlier;
                    same[probe][lane] = vectors.equal(here, self.glance(earlier.wrapping_sub(ahead as u16)));
                }
            }
            // In this order the probes are unrolled, so each is compiled for its own `ahead`.
            for lane in 0..LANE_COUNT {
                for probe in 0..COUNT {
                    let (place, ahead) = (walk.places[lane], PROBES[probe].1);
                    let distance = (place + ahead as u32).wrapping_sub(links[probe][lane].into()) % RING as u32;
                    let choice = Choice::new(same[probe][lane], distance, ahead);
                    let is_in_reach = distance.wrapping_sub(1) < (place + history).min(REACH);
                    best[lane].0 = best[lane].0.max(if is_in_reach { choice.0 } else { 0 });
                }
            }
        }
        best
    }

    #[inline(always)]
    fn take(&mut self, vectors: Vectors, walk: &mut Walk, best: Each<Choice>) {
        let (mut tokens, mut starts) = ([Token::of_byte(0); LANE_COUNT], [0; LANE_COUNT]);
        for lane in 0..LANE_COUNT {
            (tokens[lane], starts[lane]) = (best[lane].token(), best[lane].start());
        }
        for lane in 0..walk.active.min(LANE_COUNT) {
            let bytes = &self.ring[usize::from(walk.places[lane] as u16)..][..4];
            let room = &mut self.found[walk.cursors[lane] as usize..][..4];
            let (token, start) = (tokens[lane], starts[lane]);
            // Choosing in a vector makes this one store.
            let slot = |index| select_unpredictable(index as u32 == start, token, Token::of_byte(bytes[index]));
            room.copy_from_slice(&from_fn::<_, 4, _>(slot));
        }
        let mut unfinished = 0u32;
        for lane in 0..LANE_COUNT {
            unfinished |= u32::from(best[lane].end() == Choice::FARTHEST_END) << lane;
            walk.places[lane] += best[lane].end();
            walk.cursors[lane] += (starts[lane] + 1).min(best[lane].end());
        }
        unfinished &= (1 << walk.active) - 1;
        while unfinished != 0 {
            let lane = unfinished.trailing_zeros() as usize % LANE_COUNT;
            let (known, distance) = (tokens[lane].length(), tokens[lane].distance());
            let more = self.run(vectors, walk.places[lane] as u16, distance as u16, LONGEST_MATCH - known);
            self.found[walk.cursors[lane] as usize - 1] = Token::of_match((known + more) as u32, distance);
            walk.places[lane] += more as u32;
            unfinished &= unfinished - 1;
        }
    }

    /// How many bytes from a place on are the same at a distance, up to a limit.
    #[inline(always)]
    fn run(&self, vectors: Vectors, place: u16, distance: u16, limit: usize) -> usize {
        let mut length = 0;
        loop {
            let here = place.wrapping_add(length as u16);
            let more =
                vectors.equal(self.glance(here), self.glance(here.wrapping_sub(distance))).trailing_ones() as usize;
            length += more;
            if more < GLANCE || length >= limit {
                return length.min(limit);
            }
        }
    }

    #[inline(always)]
    fn glance(&self, place: u16) -> &[u8; GLANCE] {
        self.ring[place.into()..].first_chunk().expect("the margin is longer")
    }

    /// Puts the lanes' tokens together. Each lane has run on into the next, whose first tokens must give way.
    fn join(&self, chunk: &Range<usize>, endings: Each<(usize, usize)>, tokens: &mut Vec<Token>) {
        let (mut covered, first_token) = (chunk.start, tokens.len());
        for (lane, (end, cursor)) in endings.into_iter().enumerate() {
            let (mut place, mut found) = (boundary(chunk, lane), &self.found[lane * LANE_ROOM..cursor]);
            while place < covered
                && let Some((first, rest)) = found.split_first()
            {
                (place, found) = (place + first.length(), rest);
                self.add_part(*first, covered..place, tokens);
            }
            tokens.extend_from_slice(found);
            covered = covered.max(end);
        }
        while covered > chunk.end
            && let Some(last) = tokens.pop()
        {
            covered -= last.length();
            self.add_part(last, covered..chunk.end, tokens);
        }
        vectors::widest(
            #[inline(always)]
            || tokens[first_token..].iter_mut().for_each(|token| *token = token.with_tail()),
        );
    }

    /// Adds tokens for some of the places that one stands for.
    #[inline(always)]
    fn add_part(&self, whole: Token, places: Range<usize>, tokens: &mut Vec<Token>) {
        if places.len() >= SHORTEST_MATCH {
            tokens.push(Token::of_match(places.len() as u32, whole.distance()));
        } else {
            places.for_each(|place| tokens.push(Token::of_byte(self.ring[place])));
        }
    }
}

fn boundary(chunk: &Range<usize>, lane: usize) -> usize {
    chunk.start + chunk.len() * lane / LANE_COUNT
}
