/* Places the CUDA runtime's thread-locals right after ours, not on a page of their own.
   See link_cudart.py. */
SECTIONS {
  .tdata : SUBALIGN(64) { *(.tdata .tdata.*) *libcudart_static.a:*(.tbss) }
} INSERT BEFORE .tbss;
