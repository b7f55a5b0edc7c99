package cache

import (
	"encoding/hex"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of build.bazel.remote.execution.v2 that are used:
//
//	ActionResult { repeated OutputFile output_files = 2; }
//	OutputFile   { string path = 1; Digest digest = 2; }
//	Digest       { string hash = 1; int64 size_bytes = 2; }

func appendField(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

func encodeActionResult(digest Digest, size int) []byte {
	message := appendField(nil, 1, hex.AppendEncode(nil, digest[:]))
	message = protowire.AppendVarint(protowire.AppendTag(message, 2, protowire.VarintType), uint64(size))
	return appendField(nil, 2, appendField(appendField(nil, 1, []byte("value")), 2, message))
}

// field returns the first field of a number. Servers add fields of their own.
func field(message []byte, want protowire.Number) []byte {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == want && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			return value
		}
		message = message[size:]
	}
	return nil
}

func decodeActionResult(message []byte) (Digest, bool) {
	hash, err := hex.AppendDecode(nil, field(field(field(message, 2), 2), 1))
	if err != nil || len(hash) != len(Digest{}) {
		return Digest{}, false
	}
	return Digest(hash), true
}
