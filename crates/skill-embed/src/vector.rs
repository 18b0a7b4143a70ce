//! A text's meaning as a direction, at one byte for each dimension.

use std::sync::Arc;

/// What a [`Model`](crate::Model) makes of a text. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    components: Arc<[i8]>,
    /// The reciprocal of its length, or zero for a zero vector.
    scale: f32,
}

impl Vector {
    /// Rounds each component to one of 255 steps, which moves a cosine by about 0.001.
    pub(crate) fn rounded(exact: &[f32]) -> Self {
        let largest = exact.iter().fold(0.0_f32, |largest, it| largest.max(it.abs()));
        Self::new(exact.iter().map(|it| (it / largest * 127.0).round() as i8).collect())
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    fn new(components: Arc<[i8]>) -> Self {
        let length = (dot(&components, &components) as f32).sqrt();
        Self { components, scale: if length > 0.0 { 1.0 / length } else { 0.0 } }
    }

    pub(crate) fn bytes(&self) -> impl Iterator<Item = u8> {
        self.components.iter().map(|component| component.cast_unsigned())
    }

    pub(crate) fn dimensions(&self) -> usize {
        self.components.len()
    }

    pub(crate) fn cosine(&self, other: &Self) -> f32 {
        dot(&self.components, &other.components) as f32 * self.scale * other.scale
    }
}

fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).fold(0, |sum, (a, b)| sum.wrapping_add(i32::from(*a) * i32::from(*b)))
}
