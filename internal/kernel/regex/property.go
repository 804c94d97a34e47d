package regex

import (
	"strings"
	"unicode"
)

var (
	anyChar         = ranges(0, unicode.MaxRune)
	lineTerminators = chars("\n\r\u0085\u2028\u2029")
	verticalSpace   = union(lineTerminators, chars("\v\f"))
	horizontalSpace = union(chars(" \t\u00a0\u1680\u180e\u202f\u205f\u3000"), ranges(0x2000, 0x200A))
	asciiWord       = ranges('0', '9', 'A', 'Z', 'a', 'z', '_', '_')
)

// posixClasses hold only ASCII, unless (?U) is on.
var posixClasses = map[string]set{
	"ASCII":  ranges(0, 0x7F),
	"Alnum":  ranges('0', '9', 'A', 'Z', 'a', 'z'),
	"Alpha":  ranges('A', 'Z', 'a', 'z'),
	"Blank":  chars(" \t"),
	"Cntrl":  ranges(0, 0x1F, 0x7F, 0x7F),
	"Digit":  ranges('0', '9'),
	"Graph":  ranges('!', '~'),
	"Lower":  ranges('a', 'z'),
	"Print":  ranges(' ', '~'),
	"Punct":  ranges('!', '/', ':', '@', '[', '`', '{', '~'),
	"Space":  chars(" \t\n\v\f\r"),
	"Upper":  ranges('A', 'Z'),
	"XDigit": ranges('0', '9', 'A', 'F', 'a', 'f'),
}

// blocks has the commonly used Unicode blocks, for which the standard library has no table.
var blocks = map[string]span{
	"BASICLATIN": {0, 0x7F}, "LATIN1SUPPLEMENT": {0x80, 0xFF}, "LATINEXTENDEDA": {0x100, 0x17F},
	"LATINEXTENDEDB": {0x180, 0x24F}, "COMBININGDIACRITICALMARKS": {0x300, 0x36F}, "GREEK": {0x370, 0x3FF},
	"GREEKANDCOPTIC": {0x370, 0x3FF}, "CYRILLIC": {0x400, 0x4FF}, "ARMENIAN": {0x530, 0x58F}, "HEBREW": {0x590, 0x5FF},
	"ARABIC": {0x600, 0x6FF}, "DEVANAGARI": {0x900, 0x97F}, "THAI": {0xE00, 0xE7F},
	"LATINEXTENDEDADDITIONAL": {0x1E00, 0x1EFF}, "GENERALPUNCTUATION": {0x2000, 0x206F},
	"CURRENCYSYMBOLS": {0x20A0, 0x20CF}, "CJKSYMBOLSANDPUNCTUATION": {0x3000, 0x303F}, "HIRAGANA": {0x3040, 0x309F},
	"KATAKANA": {0x30A0, 0x30FF}, "CJKUNIFIEDIDEOGRAPHS": {0x4E00, 0x9FFF}, "HANGULSYLLABLES": {0xAC00, 0xD7AF},
	"HALFWIDTHANDFULLWIDTHFORMS": {0xFF00, 0xFFEF}, "EMOTICONS": {0x1F600, 0x1F64F},
}

// property returns the set that \p{name} stands for.
func (p *parser) property(name string) set {
	var s set
	key, value, keyed := strings.Cut(name, "=")
	key = strings.ToLower(key)
	switch {
	case keyed && (key == "sc" || key == "script"):
		s = p.script(value)
	case keyed && (key == "blk" || key == "block"):
		s = p.block(value)
	case keyed && (key == "gc" || key == "general_category"):
		s = p.category(value)
	case strings.HasPrefix(name, "In"):
		s = p.block(name[2:])
	case strings.HasPrefix(name, "Is"):
		s = p.binaryProperty(strings.ToUpper(name[2:]))
		if s == nil {
			s = p.category(name[2:])
		}
		if s == nil {
			s = p.script(name[2:])
		}
	case p.flags&unicodeClasses != 0 && isPOSIX(name):
		s = p.binaryProperty(strings.ToUpper(name))
	default:
		s = p.category(name)
	}
	if s == nil {
		p.fail("unknown character property " + name)
	}
	return s
}

func isPOSIX(name string) bool {
	for known := range posixClasses {
		if known != "ASCII" && strings.EqualFold(known, name) {
			return true
		}
	}
	return false
}

func (p *parser) script(name string) set {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) {
			return tables(table)
		}
	}
	if upper := strings.ToUpper(name); len(name) == 4 || strings.HasPrefix(upper, "EMOJI") || upper == "EXTENDED_PICTOGRAPHIC" {
		p.refuse("the script code or property " + name)
	}
	return nil
}

func (p *parser) block(name string) set {
	r, ok := blocks[strings.NewReplacer(" ", "", "_", "", "-", "").Replace(strings.ToUpper(name))]
	if !ok {
		p.refuse("the Unicode block " + name)
	}
	return set{r}
}

var javaProperties = map[string]string{
	"javaLowerCase": "LOWERCASE", "javaUpperCase": "UPPERCASE", "javaTitleCase": "TITLECASE", "javaDigit": "DIGIT",
	"javaAlphabetic": "ALPHABETIC", "javaIdeographic": "IDEOGRAPHIC", "javaLetter": "LETTER", "javaDefined": "ASSIGNED",
	"javaISOControl": "CONTROL",
}

func (p *parser) category(name string) set {
	if p.flags&ignoreCase != 0 {
		switch name {
		case "Lu", "Ll", "Lt":
			name = "LC"
		case "Lower", "Upper":
			name = "Alpha"
		}
	}
	switch name {
	case "LD", "javaLetterOrDigit":
		return tables(unicode.L, unicode.Nd)
	case "L1":
		return ranges(0, 0xFF)
	case "all":
		return anyChar
	case "javaSpaceChar":
		return tables(unicode.Z)
	case "javaWhitespace":
		return union(tables(unicode.Z).and(chars("\u00a0\u2007\u202f").not()), ranges('\t', '\r', 0x1C, 0x1F))
	}
	switch {
	case unicode.Categories[name] != nil:
		return tables(unicode.Categories[name])
	case javaProperties[name] != "":
		return p.binaryProperty(javaProperties[name])
	case strings.HasPrefix(name, "java"):
		p.refuse("the property " + name)
	}
	return posixClasses[name]
}

func (p *parser) binaryProperty(name string) set {
	cased := func(own ...*unicode.RangeTable) set {
		if p.flags&ignoreCase != 0 {
			return tables(unicode.LC, unicode.Other_Lowercase, unicode.Other_Uppercase)
		}
		return tables(own...)
	}
	switch name {
	case "ALPHABETIC", "ALPHA":
		return tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
	case "ALNUM":
		return union(p.binaryProperty("ALPHA"), tables(unicode.Nd))
	case "WORD":
		return union(p.binaryProperty("ALNUM"), tables(unicode.M, unicode.Pc, unicode.Join_Control))
	case "LETTER":
		return tables(unicode.L)
	case "LOWERCASE", "LOWER":
		return cased(unicode.Ll, unicode.Other_Lowercase)
	case "UPPERCASE", "UPPER":
		return cased(unicode.Lu, unicode.Other_Uppercase)
	case "TITLECASE":
		return cased(unicode.Lt)
	case "ASSIGNED":
		return tables(unicode.Cn).not()
	case "CONTROL", "CNTRL":
		return tables(unicode.Cc)
	case "DIGIT":
		return tables(unicode.Nd)
	case "HEXDIGIT", "HEX_DIGIT", "XDIGIT":
		return tables(unicode.Nd, unicode.Hex_Digit)
	case "IDEOGRAPHIC":
		return tables(unicode.Ideographic)
	case "JOINCONTROL", "JOIN_CONTROL":
		return tables(unicode.Join_Control)
	case "NONCHARACTERCODEPOINT", "NONCHARACTER_CODE_POINT":
		return tables(unicode.Noncharacter_Code_Point)
	case "PUNCTUATION", "PUNCT":
		return tables(unicode.P)
	case "WHITESPACE", "WHITE_SPACE", "SPACE":
		return tables(unicode.White_Space)
	case "BLANK":
		return union(tables(unicode.Zs), chars("\t"))
	case "GRAPH":
		return tables(unicode.Z, unicode.Cc, unicode.Cs, unicode.Cn).not()
	case "PRINT":
		return union(p.binaryProperty("GRAPH"), tables(unicode.Zs))
	}
	return nil
}

// shorthand returns the set of \d, \s, \w, \h or \v.
func (p *parser) shorthand(letter rune) set {
	pick := func(ascii set, property string) set {
		if p.flags&unicodeClasses != 0 {
			return p.binaryProperty(property)
		}
		return ascii
	}
	switch letter {
	case 'd':
		return pick(posixClasses["Digit"], "DIGIT")
	case 's':
		return pick(posixClasses["Space"], "SPACE")
	case 'w':
		return pick(asciiWord, "WORD")
	case 'h':
		return horizontalSpace
	}
	return verticalSpace
}
