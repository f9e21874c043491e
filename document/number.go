package document

import "bytes"

// overflow is the least number that rounds to infinity as a float64: 2^1024 - 2^970.
const overflow = "179769313486231580793728971405303415079934132710037826936173778980444968292764" +
	"750946649017977587207096330286416692887910946555547851940402630657488671505820" +
	"681908902000708383676273854845817711531764475730270069855571366959622842914819" +
	"860834936475292719074168444365510704342711559699508093042880177904174497792"

// scanNumber scans a number, and fails if it is beyond float64.
func (c *compactor) scanNumber(i int) int {
	if c.peek(i) == '-' {
		i++
	}
	start := i
	if c.peek(i) == '0' {
		i++
	} else {
		i = c.scanDigits(i)
	}
	point := i
	if c.peek(i) == '.' {
		i = c.scanDigits(i + 1)
	}
	end, exponent := i, int64(0)
	if b := c.peek(i); b == 'e' || b == 'E' {
		end, exponent = c.scanExponent(i + 1)
	}
	if end == invalid {
		return invalid
	}
	if magnitude := int64(point-start) + exponent; magnitude >= int64(len(overflow)) && overflows(c.src[start:i], magnitude) {
		return invalid
	}
	return end
}

// scanDigits scans one digit or more.
func (c *compactor) scanDigits(start int) int {
	src, i := c.src, start
	for uint(i) < uint(len(src)) && isDigit(src[i]) {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}

func (c *compactor) scanExponent(i int) (end int, exponent int64) {
	const ceiling = 1 << 40 // more than the digits of any body could make up for
	sign := c.peek(i)
	if sign == '+' || sign == '-' {
		i++
	}
	for end = c.scanDigits(i); i < end; i++ {
		exponent = min(exponent*10+int64(c.src[i]-'0'), ceiling)
	}
	if sign == '-' {
		exponent = -exponent
	}
	return end, exponent
}

// overflows reports whether 0.digits × 10^magnitude is beyond float64, ignoring
// any point among the digits. strconv.ParseFloat would do, but it misreads
// exponents of six digits and takes microseconds over a well-chosen number.
func overflows(digits []byte, magnitude int64) bool {
	significant := bytes.TrimLeft(digits, "0.")
	if len(significant) == 0 {
		return false
	}
	magnitude -= int64(bytes.Count(digits[:len(digits)-len(significant)], []byte("0")))
	if magnitude != int64(len(overflow)) {
		return magnitude > int64(len(overflow))
	}
	rest := overflow
	for _, digit := range significant {
		switch {
		case digit == '.':
		case rest == "":
			return true
		case digit != rest[0]:
			return digit > rest[0]
		default:
			rest = rest[1:]
		}
	}
	return rest == ""
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
