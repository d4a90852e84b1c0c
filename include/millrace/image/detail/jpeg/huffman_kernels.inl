// The Huffman readers, compiled for a target. They use no vectors, but shift and count bits much
// faster with the instructions that came with AVX2.

[[gnu::noinline]] inline void read_stretch(target, const jpeg::stretch& work,
                                           jpeg::scan_cursor& cursor) {
  using enum jpeg::scan_kind;
  switch (work.pass.kind) {
    case sequential: return jpeg::read_sequential<1>(work, cursor, cursor);
    case first_dc:
    case finer_dc: return jpeg::read_dc(work, cursor);
    case first_ac: return jpeg::read_ac<first_ac>(work, cursor);
    case finer_ac: return jpeg::read_ac<finer_ac>(work, cursor);
  }
}

/// Two rows of a sequential scan.
[[gnu::noinline]] inline void read_stretch(target, const jpeg::stretch& work,
                                           jpeg::scan_cursor& upper, jpeg::scan_cursor& lower) {
  jpeg::read_sequential<2>(work, upper, lower);
}
