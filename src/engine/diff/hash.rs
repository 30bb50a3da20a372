//! A 128-bit hash of each row's typed values, made a column at a time.
//!
//! A row is a list of 64-bit words. Its hash is the sum of each word times a factor of its own, modulo 2^128. The
//! factors are drawn afresh for each run, so whatever the data, two different rows have the same hash with a chance of
//! at most 2^-65.

use std::hash::{BuildHasher, RandomState};

use polars::prelude::{Column, DataType};
use polars_arrow::array::{Array, PrimitiveArray, Utf8ViewArray, View};
use polars_arrow::types::NativeType;

use crate::error::{Error, Result};

/// A longer text goes by its BLAKE3 hash.
const TEXT_WORDS: usize = 32;

/// For one column.
pub struct Factors {
    null: u128,
    /// For a value of up to 16 bytes, which includes a short text with its length.
    value: [u128; 2],
    text: [u128; TEXT_WORDS],
}

impl Factors {
    pub fn random() -> Self {
        let state = RandomState::new();
        let factor =
            |index: usize| u128::from(state.hash_one((index, 0))) << 64 | u128::from(state.hash_one((index, 1)));
        Self { null: factor(0), value: [factor(1), factor(2)], text: std::array::from_fn(|index| factor(3 + index)) }
    }

    /// Adds each cell to its row's hash. Equal values have equal words: all NaNs are one, and so are both zeros.
    pub fn add(&self, column: &Column, mut hashes: &mut [u128]) -> Result<()> {
        let mut values = column.as_materialized_series().to_physical_repr().into_owned();
        match values.dtype() {
            DataType::Boolean => values = values.cast(&DataType::Int32)?,
            DataType::Float32 => values = values.cast(&DataType::Float64)?,
            _ => {}
        }
        let float_word = |number: f64| if number.is_nan() { f64::NAN.to_bits() } else { (number + 0.0).to_bits() };
        for chunk in values.chunks() {
            let (own, rest) = hashes.split_at_mut(chunk.len());
            hashes = rest;
            let any = chunk.as_any();
            if let Some(texts) = any.downcast_ref::<Utf8ViewArray>() {
                self.add_texts(texts, own);
            } else if let Some(numbers) = any.downcast_ref::<PrimitiveArray<i64>>() {
                self.add_numbers(numbers, own, |number| self.of_word(number as u64));
            } else if let Some(numbers) = any.downcast_ref::<PrimitiveArray<f64>>() {
                self.add_numbers(numbers, own, |number| self.of_word(float_word(number)));
            } else if let Some(numbers) = any.downcast_ref::<PrimitiveArray<i32>>() {
                self.add_numbers(numbers, own, |number| self.of_word(number as u64));
            } else if let Some(numbers) = any.downcast_ref::<PrimitiveArray<i128>>() {
                self.add_numbers(numbers, own, |number| self.of_two_words(number as u128));
            } else {
                return Err(Error::internal(format!("a column of the type {} reached a diff", column.dtype())));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn of_word(&self, word: u64) -> u128 {
        self.value[0].wrapping_mul(word.into())
    }

    #[inline(always)]
    fn of_two_words(&self, words: u128) -> u128 {
        self.of_word(words as u64).wrapping_add(self.value[1].wrapping_mul(words >> 64))
    }

    #[inline(always)]
    fn add_each<T>(&self, array: &dyn Array, cells: &[T], hashes: &mut [u128], term: impl Fn(&T) -> u128) {
        let rows = hashes.iter_mut().zip(cells);
        match array.validity().filter(|valid| valid.unset_bits() > 0) {
            None => rows.for_each(|(hash, cell)| *hash = hash.wrapping_add(term(cell))),
            Some(valid) => rows.zip(valid.iter()).for_each(|((hash, cell), is_valid)| {
                // Both are worked out, since a branch on scattered NULLs costs more.
                *hash = hash.wrapping_add(std::hint::select_unpredictable(is_valid, term(cell), self.null));
            }),
        }
    }

    fn add_numbers<T: NativeType>(&self, numbers: &PrimitiveArray<T>, hashes: &mut [u128], term: impl Fn(T) -> u128) {
        self.add_each(numbers, numbers.values(), hashes, |number| term(*number));
    }

    fn add_texts(&self, texts: &Utf8ViewArray, hashes: &mut [u128]) {
        let buffers = texts.data_buffers();
        self.add_each(texts, texts.views(), hashes, |view| {
            if view.length <= View::MAX_INLINE_SIZE {
                // Its length, and then its bytes with zeros after them.
                return self.of_two_words(view.as_u128());
            }
            let bytes = view.offset as usize..view.offset as usize + view.length as usize;
            // The view of a NULL may point anywhere.
            let bytes = buffers.get(view.buffer_idx as usize).and_then(|buffer| buffer.get(bytes)).unwrap_or(&[0; 8]);
            self.of_word(view.length.into()).wrapping_add(self.of_long_text(bytes))
        });
    }

    /// It has 8 bytes or more.
    #[inline(always)]
    fn of_long_text(&self, bytes: &[u8]) -> u128 {
        let digest;
        let bytes = if bytes.len() < 8 * TEXT_WORDS {
            bytes
        } else {
            digest = blake3::hash(bytes);
            digest.as_bytes()
        };
        // The last word overlaps the one before it, which is quicker than filling it up.
        let mut sum = 0u128;
        let mut add = |word: &[u8; 8], factor: &u128| {
            sum = sum.wrapping_add(factor.wrapping_mul(u64::from_le_bytes(*word).into()))
        };
        bytes.as_chunks::<8>().0.iter().zip(&self.text).for_each(|(word, factor)| add(word, factor));
        bytes.last_chunk::<8>().into_iter().for_each(|word| add(word, &self.text[TEXT_WORDS - 1]));
        sum
    }
}

/// 64 well-mixed bits of a hash.
#[inline(always)]
pub fn mixed(hash: u128) -> u64 {
    let product = u128::from((hash >> 64) as u64 ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}
