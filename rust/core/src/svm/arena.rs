//! Memory for kernel rows.
//!
//! The solver jumps from row to row, and with small pages each jump also misses the TLB. So the
//! rows get their own memory mapping, which can ask for huge pages, uses no memory until it is
//! written to, and is returned to the system when dropped.

use memmap2::MmapMut;

use crate::simd::Block;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Arena(Option<MmapMut>);

impl Arena {
    /// Makes room for `n_blocks`. What it held may be lost.
    pub fn reserve(&mut self, n_blocks: usize) -> Result<()> {
        if self.blocks().len() >= n_blocks {
            return Ok(());
        }
        self.0 = None;
        let map = MmapMut::map_anon(n_blocks * size_of::<Block>()).map_err(|error| {
            Error::Invalid(format!("there is no memory for the kernel ({error}): lower cache_size"))
        })?;
        // Huge pages only affect speed, so an error is ignored.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        self.0 = Some(map);
        Ok(())
    }

    #[inline(always)]
    pub fn blocks(&self) -> &[Block] {
        self.0.as_deref().map_or(&[], bytemuck::cast_slice)
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        self.0.as_deref_mut().map_or(&mut [], bytemuck::cast_slice_mut)
    }
}
