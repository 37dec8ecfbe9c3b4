// The schemes. Each is a folder here, whose namespace has the `scheme` that the planner asks and
// the `run` that queues its kernels. The sooner a good plan is found, the fewer others are weighed.
SCHEME(lowered)
SCHEME(residues)
SCHEME(symmetric)
SCHEME(f16x3)
SCHEME(bf16x6)
SCHEME(native)
SCHEME(complex)
