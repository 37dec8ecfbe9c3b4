// The schemes. Each is a folder here, whose namespace has the `scheme` that the planner asks and
// the `run` that queues its kernels. Of two plans that cost the same, the earlier one is taken.
SCHEME(lowered)
SCHEME(residues)
SCHEME(symmetric)
SCHEME(native)
SCHEME(f16x3)
SCHEME(bf16x6)
SCHEME(complex)
