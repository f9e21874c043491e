package format

import (
	"bytes"
	"errors"
	"strconv"
	"time"
)

// maxLogDigits keeps a number within a float64's range, as Flow requires.
const maxLogDigits = 308

// A logType says what a token holds, and which members it becomes.
type logType uint8

const (
	logWord logType = iota // text in which a quote means nothing
	logText                // text that may be in quotes
	logInteger
	logDecimal
	logAddress // an IP address and a port
	logRequest // a verb, a URL and a protocol
	logISOTime // in UTC, with or without its Z
	logS3Time  // in brackets
	logDate
	logClock     // the time of day, after a logDate
	logEpoch     // seconds or milliseconds
	logLastEpoch // like logEpoch, but the line's time only if it has no other
)

// Each of these continues a sentence that starts with a field's number.
var (
	errNotLogNumber  = errors.New("is not a number")
	errNotLogAddress = errors.New("is not an address and a port")
	errNotLogTime    = errors.New("is not a time")
)

func (t logType) enclosure() enclosure {
	switch t {
	case logText, logRequest:
		return quotes
	case logS3Time:
		return brackets
	default:
		return unenclosed
	}
}

// isAbsent is true of a dash, and of a field that an older line does not have.
func isAbsent(token []byte) bool { return token == nil || len(token) == 1 && token[0] == '-' }

func (r *logReader) addField(field *logField, token []byte) error {
	key := field.keys[0]
	switch field.typ {
	case logWord, logText:
		r.addText(key, token)
	case logInteger, logDecimal:
		return r.addNumber(key, token, field.typ)
	case logAddress:
		return r.addAddress(field.keys, token)
	case logRequest:
		r.addRequest(field.keys, token)
	case logDate:
		r.date = token
		r.addText(key, token)
	case logISOTime, logS3Time, logClock:
		r.addText(key, token)
		return r.setTime(token, field.typ)
	case logEpoch, logLastEpoch:
		if field.typ == logEpoch || r.time.IsZero() {
			r.setEpoch(token)
		}
		return r.addNumber(key, token, logDecimal)
	}
	return nil
}

func (r *logReader) addText(key string, text []byte) {
	if r.document = append(r.document, key...); isAbsent(text) {
		r.document = append(r.document, "null"...)
	} else {
		r.document = appendString(r.document, text)
	}
}

// addNumber keeps a number's digits, except the leading zeros that JSON forbids, as in CloudFront's status 000.
func (r *logReader) addNumber(key string, token []byte, typ logType) error {
	if len(token) == 0 || isAbsent(token) {
		r.addText(key, nil)
		return nil
	}
	r.document = append(r.document, key...)
	if token[0] == '-' {
		r.document, token = append(r.document, '-'), token[1:]
	}
	whole := leadingDigits(token)
	fraction := token[whole:]
	isFraction := len(fraction) > 1 && fraction[0] == '.' && leadingDigits(fraction[1:]) == len(fraction)-1
	if whole == 0 || whole > maxLogDigits || len(fraction) > 0 && (typ != logDecimal || !isFraction) {
		return errNotLogNumber
	}
	for ; whole > 1 && token[0] == '0'; whole-- {
		token = token[1:]
	}
	r.document = append(r.document, token...)
	return nil
}

func leadingDigits(text []byte) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

// addAddress takes an IPv6 address with or without brackets.
func (r *logReader) addAddress(keys []string, token []byte) error {
	var ip, port []byte
	if !isAbsent(token) {
		colon := bytes.LastIndexByte(token, ':')
		if colon < 1 {
			return errNotLogAddress
		}
		if ip, port = token[:colon], token[colon+1:]; ip[0] == '[' && ip[colon-1] == ']' {
			ip = ip[1 : colon-1]
		}
	}
	if r.addText(keys[0], ip); r.addNumber(keys[1], port, logInteger) != nil {
		return errNotLogAddress
	}
	return nil
}

// addRequest gives the URL all that is between the first word and the last, since a client can send spaces in it.
func (r *logReader) addRequest(keys []string, token []byte) {
	var protocol []byte
	verb, url, _ := bytes.Cut(bytes.TrimRight(token, " "), []byte(" "))
	if space := bytes.LastIndexByte(url, ' '); space >= 0 {
		url, protocol = url[:space], url[space+1:]
	}
	r.addText(keys[0], verb)
	r.addText(keys[1], url)
	r.addText(keys[2], protocol)
}

func (r *logReader) setTime(token []byte, typ logType) (err error) {
	switch {
	case typ == logS3Time:
		r.time, err = time.Parse("02/Jan/2006:15:04:05 -0700", string(token))
	case typ == logISOTime && bytes.HasSuffix(token, []byte("Z")):
		r.time, err = time.Parse(time.RFC3339, string(token))
	case typ == logISOTime:
		r.time, err = time.Parse("2006-01-02T15:04:05", string(token))
	case !isAbsent(r.date) && !isAbsent(token):
		r.time, err = time.Parse(time.DateTime, string(r.date)+" "+string(token))
	}
	if err != nil || r.time.Year() > 9998 { // a zone could move it past what RFC 3339 can write
		return errNotLogTime
	}
	return nil
}

func (r *logReader) setEpoch(token []byte) {
	const secondsDigits, millisecondsDigits = 10, 13
	digits := leadingDigits(token)
	if digits == 0 || digits > millisecondsDigits {
		return
	}
	n, _ := strconv.ParseInt(string(token[:digits]), 10, 64) // these few digits always parse
	if digits <= secondsDigits {
		n *= 1000
	}
	r.time = time.UnixMilli(n)
}
