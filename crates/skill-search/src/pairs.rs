//! Which words follow each other in a skill, at about a byte for each pair.

/// A Bloom filter of [`Term::then`](crate::words::Term::then) hashes. It misses no pair, and claims
/// a few in a hundred of those that are absent.
#[derive(Clone)]
pub(crate) struct Pairs(Box<[u64]>);

impl Pairs {
    const PER_BLOCK: usize = 8;

    pub(crate) fn new(pairs: &[u64]) -> Self {
        let mut filter = Self(vec![0; pairs.len() / Self::PER_BLOCK + 1].into());
        for &pair in pairs {
            let (block, bits) = filter.place(pair);
            filter.0[block] |= bits;
        }
        filter
    }

    pub(crate) fn contains(&self, pair: u64) -> bool {
        let (block, bits) = self.place(pair);
        self.0[block] & bits == bits
    }

    /// The high half of the hash picks a block, and the low half four bits in it.
    fn place(&self, pair: u64) -> (usize, u64) {
        let block = ((pair >> 32) * self.0.len() as u64) >> 32;
        let bits = (0..4).fold(0, |bits, n| bits | 1 << ((pair >> (6 * n)) & 63));
        (block as usize, bits)
    }
}
