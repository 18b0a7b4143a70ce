//! Which words follow each other in a skill, at about a byte for each pair.

const PAIRS_PER_BLOCK: usize = 8;

/// A Bloom filter of [`Term::then`](crate::words::Term::then) hashes. It misses no pair, and claims
/// a few in a hundred of those that are absent.
#[derive(Clone, Copy)]
pub(crate) struct Pairs<'a>(pub(crate) &'a [[u8; 8]]);

impl Pairs<'_> {
    /// The blocks of a filter that holds these pairs.
    pub(crate) fn blocks_for(pairs: &[u64]) -> Vec<[u8; 8]> {
        let mut blocks = vec![0; pairs.len() / PAIRS_PER_BLOCK + 1];
        for &pair in pairs {
            let (block, bits) = place(pair, blocks.len());
            blocks[block] |= bits;
        }
        blocks.into_iter().map(u64::to_le_bytes).collect()
    }

    pub(crate) fn contains(self, pair: u64) -> bool {
        let (block, bits) = place(pair, self.0.len());
        self.0.get(block).is_some_and(|block| u64::from_le_bytes(*block) & bits == bits)
    }
}

/// The high half of the hash picks a block, and the low half four bits in it.
fn place(pair: u64, blocks: usize) -> (usize, u64) {
    let block = ((pair >> 32) * blocks as u64) >> 32;
    let bits = (0..4).fold(0, |bits, n| bits | 1 << ((pair >> (6 * n)) & 63));
    (block as usize, bits)
}
