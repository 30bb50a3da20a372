//! How a column of text writes its numbers, in enough detail to tell whether one number could have two spellings.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NumberStyle {
    /// A bit for each length of fraction that follows a point.
    fraction_lengths: u32,
    /// The same for the fractions that end in a zero.
    zero_ended_lengths: u32,
    /// Whether some number has no point.
    pub has_whole: bool,
    /// Whether some number is like `+1`, `.5` or `1e+03`.
    pub has_unusual: bool,
    /// Whether some number is like `1e3`, with no point and no sign in its exponent.
    pub has_bare_exponent: bool,
}

impl NumberStyle {
    #[inline(always)]
    pub fn add_fraction(&mut self, fraction: &[u8]) {
        let length = fraction.len().min(31);
        self.fraction_lengths |= 1 << length;
        self.zero_ended_lengths |= u32::from(fraction.last() == Some(&b'0')) << length;
    }

    /// The style of the numbers of both.
    pub fn with(self, other: Self) -> Self {
        Self {
            fraction_lengths: self.fraction_lengths | other.fraction_lengths,
            zero_ended_lengths: self.zero_ended_lengths | other.zero_ended_lengths,
            has_whole: self.has_whole || other.has_whole,
            has_unusual: self.has_unusual || other.has_unusual,
            has_bare_exponent: self.has_bare_exponent || other.has_bare_exponent,
        }
    }

    /// Whether one fraction ends in a zero and another is shorter, as with `1.10` and `1.2`. No program writes that.
    pub fn has_uneven_zeros(self) -> bool {
        self.zero_ended_lengths.checked_ilog2().is_some_and(|longest| longest > self.fraction_lengths.trailing_zeros())
    }

    /// Whether it could have two spellings of a number that are different codes, unlike `1` and `1.0`.
    pub fn is_uneven(self) -> bool {
        self.has_uneven_zeros() || self.has_bare_exponent
    }

    /// Whether it could have two spellings of any number.
    pub fn may_spell_twice(self) -> bool {
        self.is_uneven() || self.has_unusual || self.has_whole && self.has_spare_end()
    }

    pub fn most_places(self) -> u32 {
        self.fraction_lengths.checked_ilog2().unwrap_or(0)
    }

    /// Whether some fraction ends in a zero, or has no digits, as in `1.`.
    pub fn has_spare_end(self) -> bool {
        self.zero_ended_lengths != 0 || self.fraction_lengths & 1 != 0
    }
}
