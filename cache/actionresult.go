package cache

import (
	"encoding/hex"

	"github.com/shaderbuild/shaderbuild/internal/base/wire"
)

// The fields of build.bazel.remote.execution.v2 that are used:
//
//	ActionResult { repeated OutputFile output_files = 2; }
//	OutputFile   { string path = 1; Digest digest = 2; }
//	Digest       { string hash = 1; int64 size_bytes = 2; }

func encodeActionResult(digest Digest, size int) []byte {
	named := wire.Message{}.Text(1, hex.EncodeToString(digest[:])).Int(2, int64(size))
	return wire.Message{}.Bytes(2, wire.Message{}.Text(1, "value").Bytes(2, named))
}

func decodeActionResult(message wire.Message) (Digest, bool) {
	hash, err := hex.AppendDecode(nil, message.Get(2).Get(2).Get(1))
	if err != nil || len(hash) != len(Digest{}) {
		return Digest{}, false
	}
	return Digest(hash), true
}
