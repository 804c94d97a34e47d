package builtin

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash/crc32"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/aes"
	"github.com/iskra-data/iskra/internal/kernel/hash"
	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func hashFuncs() []Func {
	data := Param{Name: "data", Type: Binary}
	return append(bitFuncs(), []Func{{
		Name:     "hash",
		Doc:      "returns the 32-bit Murmur3 hash of the values, which Spark also partitions by.",
		Params:   []Param{{Name: "values", Variadic: true}},
		Result:   hashResult(types.Int),
		Nulls:    NeverNull,
		Lower:    lowerHash[int32](hash.Murmur3{}),
		Traits:   Safe,
		Examples: []Example{{"hash(-0.0F)", "933211791"}},
	}, {
		Name:     "xxhash64",
		GoName:   "XXHash64",
		Doc:      "returns the 64-bit xxHash of the values, with the seed 42.",
		Params:   []Param{{Name: "values", Variadic: true}},
		Result:   hashResult(types.Long),
		Nulls:    NeverNull,
		Lower:    lowerHash[int64](hash.XX64{}),
		Traits:   Safe,
		Examples: []Example{{"xxhash64(make_interval(1, 2, 3, 4, 5, 6, 7))", "1783941561417559753"}},
	}, {
		Name:     "md5",
		GoName:   "MD5",
		Doc:      "returns the MD5 digest of data, in hexadecimal.",
		Params:   []Param{data},
		Result:   Always(types.String),
		Lower:    Native("md5"),
		Traits:   Safe,
		Examples: []Example{{"md5('a')", "0cc175b9c0f1b6a831c399e269772661"}},
	}, {
		Name:     "sha1",
		GoName:   "SHA1",
		Aliases:  []string{"sha"},
		Doc:      "returns the SHA-1 digest of data, in hexadecimal.",
		Params:   []Param{data},
		Result:   Always(types.String),
		Lower:    Kernel(kernel.Append1(appendSHA1)),
		Traits:   Safe,
		Examples: []Example{{"sha1('a')", "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8"}},
	}, {
		Name:     "sha2",
		GoName:   "SHA2",
		Doc:      "returns the SHA-2 digest of data, in hexadecimal. bits is 224, 256, 384, 512, or 0 for 256; any other gives null.",
		Params:   []Param{data, {Name: "bits", Type: Int}},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    Kernel(kernel.Append2(appendSHA2)),
		Traits:   Safe,
		Examples: []Example{{"sha2('a', 224)", "abd37534c7d9a2efb9465de931cd7055ffdb8879563ae98078d6d6d5"}},
	}, {
		Name:     "crc32",
		GoName:   "CRC32",
		Doc:      "returns the CRC-32 checksum of data.",
		Params:   []Param{data},
		Result:   Always(types.Long),
		Lower:    Kernel(kernel.Of1(func(b []byte) int64 { return int64(crc32.ChecksumIEEE(b)) })),
		Traits:   Safe,
		Examples: []Example{{"crc32('a')", "3904355907"}},
	}, {
		Name:   "aes_encrypt",
		GoName: "AESEncrypt",
		Doc: "encrypts input with a key of 16, 24 or 32 bytes. mode is GCM, CBC or ECB. " +
			"In the first two the result starts with iv, which is random unless given.",
		Params:   aesParams("iv", "aad"),
		Result:   Always(types.Binary),
		Nulls:    MaybeNull,
		Lower:    lowerAESEncrypt,
		Examples: []Example{{"hex(aes_encrypt('a', '1234567812345678', 'ECB'))", "AA127E9CED2E104CCB526C01CAE42379"}},
	}, {
		Name:     "aes_decrypt",
		GoName:   "AESDecrypt",
		Doc:      "decrypts what aes_encrypt made with the same key, mode and aad.",
		Params:   aesParams("aad"),
		Result:   Always(types.Binary),
		Nulls:    MaybeNull,
		Lower:    Kernel(aesKernel(aesDecrypt, false)),
		Examples: []Example{{"aes_decrypt(aes_encrypt('a', '1234567812345678'), '1234567812345678')", "a"}},
	}, {
		Name:     "try_aes_decrypt",
		GoName:   "TryAESDecrypt",
		Doc:      "is aes_decrypt that gives null in place of an error.",
		Params:   aesParams("aad"),
		Result:   Always(types.Binary),
		Nulls:    MaybeNull,
		Lower:    Kernel(aesKernel(aesDecrypt, true)),
		Traits:   Safe,
		Examples: []Example{{"try_aes_decrypt('a', 'short key') IS NULL", "true"}},
	}}...)
}

func hashResult(result types.Type) func(*Call) (types.Type, error) {
	return func(c *Call) (types.Type, error) {
		for _, arg := range c.Args {
			if coerce.Contains(arg.Type, coerce.Is[*types.Map]) {
				return nil, c.Mismatch("HASH_MAP_TYPE", "Equal maps can have different hashes. Hash array_sort(map_entries(m)) instead.")
			} else if coerce.Has(arg.Type, types.Variant) {
				return nil, c.Mismatch("HASH_VARIANT_TYPE", "Equal variants can have different bytes. Hash to_json(v) instead.")
			}
		}
		return result, nil
	}
}

func lowerHash[R int32 | int64](algorithm hash.Algorithm) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		argTypes, constant := make([]types.Type, len(c.Args)), true
		for i, arg := range c.Args {
			argTypes[i], constant = arg.Type, constant && arg.constant()
		}
		return c.Kernel(hash.Kernel[R](algorithm, argTypes, constant))
	}
}

func appendSHA1(buf, data []byte) ([]byte, error) {
	sum := sha1.Sum(data)
	return word.AppendHex(buf, sum[:]), nil
}

func appendSHA2(buf, data []byte, bits int32) ([]byte, error) {
	switch bits {
	case 224:
		sum := sha256.Sum224(data)
		return word.AppendHex(buf, sum[:]), nil
	case 0, 256:
		sum := sha256.Sum256(data)
		return word.AppendHex(buf, sum[:]), nil
	case 384:
		sum := sha512.Sum384(data)
		return word.AppendHex(buf, sum[:]), nil
	case 512:
		sum := sha512.Sum512(data)
		return word.AppendHex(buf, sum[:]), nil
	}
	return nil, kernel.ErrNull
}

func aesParams(optional ...string) []Param {
	params := []Param{
		{Name: "input", Type: Binary}, {Name: "key", Type: Binary},
		{Name: "mode", Type: String, Default: Default("GCM")}, {Name: "padding", Type: String, Default: Default("DEFAULT")},
	}
	for _, name := range optional {
		params = append(params, Param{Name: name, Type: Binary, Default: Default("")})
	}
	return params
}

// aesRow appends the result for row i of the arguments that aesParams lists.
type aesRow func(c *aes.Cipher, buf []byte, args []*vector.Vector, i int) ([]byte, error)

func aesKernel(row aesRow, try bool) kernel.Func {
	return kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		var cipher aes.Cipher
		return func(buf []byte, i int) ([]byte, error) {
			err := cipher.Use(args[1].String(i), args[2].String(i), args[3].String(i))
			if err == nil {
				buf, err = row(&cipher, buf, args, i)
			}
			if err != nil && try {
				err = kernel.ErrNull
			}
			return buf, err
		}
	})
}

func aesDecrypt(c *aes.Cipher, buf []byte, args []*vector.Vector, i int) ([]byte, error) {
	return c.Decrypt(buf, args[0].Bytes(i), args[4].Bytes(i))
}

func lowerAESEncrypt(c *Call) ducksql.Expr {
	return c.Kernel(aesKernel(func(c *aes.Cipher, buf []byte, args []*vector.Vector, i int) ([]byte, error) {
		return c.Encrypt(buf, args[0].Bytes(i), args[4].Bytes(i), args[5].Bytes(i))
	}, false))
}
