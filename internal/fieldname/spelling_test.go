package fieldname

import (
	"strings"
	"testing"
)

func TestTypingMistakesAreToldFromOtherWords(t *testing.T) {
	for want, pairs := range map[bool]string{
		true:  "emial/email card_number/cardNumber e-mail/EMAIL crad/card emal/email emaill/email mail/email pasword/password addrss/address emeil/email prénom/PRENOM",
		false: "card/cart id/ip name/game ssn/sns date/data email/gmail address1/address2 line12/line21 card/car card/cardNumber email/eliam _/-",
	} {
		for pair := range strings.FieldsSeq(pairs) {
			a, b, _ := strings.Cut(pair, "/")
			if Spell(a).Resembles([]byte(b)) != want || Spell(b).Resembles([]byte(a)) != want {
				t.Errorf("%s: want %t", pair, want)
			}
		}
	}
}

func TestComparingSpellingsAllocatesNothing(t *testing.T) {
	spelling, key := Spell("email"), []byte("shipping_Address")
	if n := testing.AllocsPerRun(10, func() { spelling.Resembles(key) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
