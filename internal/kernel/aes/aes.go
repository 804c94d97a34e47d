// Package aes encrypts and decrypts in the formats of Spark's aes_encrypt: the IV, if the mode has one, and then the ciphertext.
package aes

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/sparkerr"
)

// Cipher is a key and a mode. Its zero value is ready for Use. It is for one thread.
type Cipher struct {
	key, mode, padding string

	block  cipher.Block
	gcm    cipher.AEAD // nil in the other modes
	ivSize int
}

// Use sets the key and mode. It costs nothing where they are those of the last call.
func (c *Cipher) Use(key, mode, padding string) error {
	if c.block != nil && key == c.key && mode == c.mode && padding == c.padding {
		return nil
	}
	block, err := aes.NewCipher([]byte(key))
	if err != nil {
		return sparkerr.New("INVALID_PARAMETER_VALUE.AES_KEY_LENGTH", "An AES key has 16, 24 or 32 bytes, but got %d.", len(key))
	}
	next := Cipher{key: strings.Clone(key), mode: strings.Clone(mode), padding: strings.Clone(padding), block: block}
	switch strings.ToUpper(mode + "/" + padding) {
	case "ECB/DEFAULT", "ECB/PKCS":
	case "CBC/DEFAULT", "CBC/PKCS":
		next.ivSize = aes.BlockSize
	case "GCM/DEFAULT", "GCM/NONE":
		if next.gcm, err = cipher.NewGCM(block); err != nil {
			return err
		}
		next.ivSize = next.gcm.NonceSize()
	default:
		return sparkerr.New("UNSUPPORTED_FEATURE.AES_MODE", "There is no AES mode %s with the padding %s.", mode, padding)
	}
	*c = next
	return nil
}

func (c *Cipher) checkAAD(aad []byte) error {
	if len(aad) > 0 && c.gcm == nil {
		return sparkerr.New("UNSUPPORTED_FEATURE.AES_MODE_AAD", "The AES mode %s takes no additional authenticated data.", c.mode)
	}
	return nil
}

// Encrypt appends the encrypted input to buf. An empty iv asks for a random one.
func (c *Cipher) Encrypt(buf, input, iv, aad []byte) ([]byte, error) {
	switch {
	case len(iv) > 0 && c.ivSize == 0:
		return nil, sparkerr.New("UNSUPPORTED_FEATURE.AES_MODE_IV", "The AES mode %s takes no initialization vector.", c.mode)
	case len(iv) > 0 && len(iv) != c.ivSize:
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE.AES_IV_LENGTH",
			"The AES mode %s takes an IV of %d bytes, but got %d.", c.mode, c.ivSize, len(iv))
	case len(iv) > 0:
		buf = append(buf, iv...)
	default:
		buf = slices.Grow(buf, c.ivSize)[:len(buf)+c.ivSize]
		rand.Read(buf[len(buf)-c.ivSize:])
	}
	if err := c.checkAAD(aad); err != nil {
		return nil, err
	}
	start := len(buf)
	iv = buf[start-c.ivSize:]
	if c.gcm != nil {
		return c.gcm.Seal(buf, iv, input, aad), nil
	}
	padding := aes.BlockSize - len(input)%aes.BlockSize
	buf = append(buf, input...)
	for range padding {
		buf = append(buf, byte(padding))
	}
	if c.ivSize > 0 {
		cipher.NewCBCEncrypter(c.block, iv).CryptBlocks(buf[start:], buf[start:])
		return buf, nil
	}
	for block := range slices.Chunk(buf[start:], aes.BlockSize) {
		c.block.Encrypt(block, block)
	}
	return buf, nil
}

// Decrypt appends the decrypted input to buf.
func (c *Cipher) Decrypt(buf, input, aad []byte) ([]byte, error) {
	// In ECB mode, Spark ignores aad when it decrypts.
	if err := c.checkAAD(aad); err != nil && c.ivSize > 0 {
		return nil, err
	}
	if len(input) < c.ivSize || c.gcm == nil && len(input)%aes.BlockSize != 0 {
		return nil, undecryptable()
	}
	iv, input, start := input[:c.ivSize], input[c.ivSize:], len(buf)
	if c.gcm != nil {
		buf, err := c.gcm.Open(buf, iv, input, aad)
		if err != nil {
			return nil, undecryptable()
		}
		return buf, nil
	}
	if len(input) == 0 {
		return buf, nil
	}
	buf = append(buf, input...)
	if c.ivSize > 0 {
		cipher.NewCBCDecrypter(c.block, iv).CryptBlocks(buf[start:], buf[start:])
	} else {
		for block := range slices.Chunk(buf[start:], aes.BlockSize) {
			c.block.Decrypt(block, block)
		}
	}
	padding := int(buf[len(buf)-1])
	if padding < 1 || padding > aes.BlockSize || bytes.Count(buf[len(buf)-padding:], buf[len(buf)-1:]) != padding {
		return nil, undecryptable()
	}
	return buf[:len(buf)-padding], nil
}

func undecryptable() error {
	return sparkerr.New("INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR",
		"The input cannot be decrypted with this key, mode and additional data.")
}
