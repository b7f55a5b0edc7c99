// Package round rounds sizes and offsets.
package round

// Up returns the least multiple of a number that is not below n.
func Up[T uint32 | uint64](n, multiple T) T { return (n + multiple - 1) / multiple * multiple }
