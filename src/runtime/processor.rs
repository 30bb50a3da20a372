//! Lets a few hot loops use instructions that the oldest supported processors lack.

/// Only what is inlined into `work` gains, so it should be marked `#[inline(always)]`.
#[inline(always)]
pub fn with_newer_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn newer<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            // SAFETY: the processor has all of those features.
            return unsafe { newer(work) };
        }
    }
    work()
}
