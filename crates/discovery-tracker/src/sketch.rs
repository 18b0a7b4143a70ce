//! A summary of a set, of fixed size, from which a small difference to another set can be read.
//!
//! A saved state must not grow with the catalog, and a resumed session must still notice one new
//! skill among thousands that were never named. This is an invertible Bloom lookup table: each key
//! is XORed into one cell of each row. Keys that two sets share cancel out, and those that are left
//! are taken out one by one, each from a cell in which it is alone.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

const ROWS: usize = 4;
const COLUMNS: usize = 16;
const CHECK_BITS: u32 = 24;

/// A hash whose low bits are a checksum of the rest, which tells it from a mix of several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(u64);

impl Key {
    pub(crate) fn new(hash: u64) -> Self {
        let value = hash >> CHECK_BITS;
        Self(value << CHECK_BITS | xxh3_64(&value.to_le_bytes()) >> (64 - CHECK_BITS))
    }

    fn cells(self) -> [usize; ROWS] {
        std::array::from_fn(|row| row * COLUMNS + (self.0 >> (4 * row)) as usize % COLUMNS)
    }
}

/// It can tell about 40 differences. Saved states hold it, so its layout must not change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Sketch([u64; ROWS * COLUMNS]);

impl Sketch {
    /// The keys that are in only one of the two sets, in order. `None` if there are too many.
    pub(crate) fn difference(&self, other: &Self) -> Option<Vec<Key>> {
        let mut rest = Self(std::array::from_fn(|cell| self.0[cell] ^ other.0[cell]));
        let mut keys = Vec::new();
        // The bound ends the loop for a damaged state too.
        while keys.len() < ROWS * COLUMNS
            && let Some(key) = rest.lone_key()
        {
            rest.toggle(key);
            keys.push(key);
        }
        keys.sort_unstable();
        rest.0.iter().all(|cell| *cell == 0).then_some(keys)
    }

    fn lone_key(&self) -> Option<Key> {
        let mut filled = self.0.iter().enumerate().filter(|(_, value)| **value != 0);
        filled.find_map(|(cell, value)| {
            Some(Key::new(*value)).filter(|key| key.0 == *value && key.cells().contains(&cell))
        })
    }

    fn toggle(&mut self, key: Key) {
        for cell in key.cells() {
            self.0[cell] ^= key.0;
        }
    }
}

impl FromIterator<Key> for Sketch {
    fn from_iter<I: IntoIterator<Item = Key>>(keys: I) -> Self {
        let mut sketch = Self([0; ROWS * COLUMNS]);
        for key in keys {
            sketch.toggle(key);
        }
        sketch
    }
}

impl From<Sketch> for String {
    fn from(sketch: Sketch) -> Self {
        sketch.0.iter().map(|cell| format!("{cell:016x}")).collect()
    }
}

impl TryFrom<String> for Sketch {
    type Error = &'static str;

    fn try_from(hex: String) -> Result<Self, &'static str> {
        let cell = |digits| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let cells: Option<Vec<_>> = hex.as_bytes().chunks(16).map(cell).collect();
        let cells = cells.and_then(|cells| cells.try_into().ok());
        cells.map(Self).ok_or("the summary of the unlisted skills is damaged")
    }
}
