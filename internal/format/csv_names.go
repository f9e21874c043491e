package format

import (
	"regexp"
	"slices"
	"strings"

	"source-sqs/internal/fieldname"
)

// maxNameWords is the most words that a column's name is expected to have.
const maxNameWords = 4

var (
	// usualWords name columns so often that a row of them is suspected of being a header, wherever it is.
	usualWords = wordSet(`id name firstname lastname surname username filename title description type kind status category
		code key value field label tag email mail phone address street city town state region country company department team
		role owner user customer product item sku color colour size price amount qty quantity date note comment language`)

	// otherWords also name columns, but may well be values, so they only confirm a header.
	//nolint:misspell // not all are English
	otherWords = wordSet(`abbreviation account action activity actor agency agent airline airport album alias animal answer app
		application area artist assignee attribute author bank body book branch brand breed bucket building business campaign
		capital carrier channel class client club cluster col column condition contact content context continent county course
		currency database datatype day definition dept desc destination detail device direction director district division
		doc document domain employee entity env environment error event family feature file first folder food format from
		fruit function gender genre grade group host hostname industry info ingredient input issue job lang last level link
		list locale location login make manager manufacturer material meaning member message method metric mode model module
		month movie nationality nickname number object occupation office option order org organisation organization origin
		output package parameter parent part partner party password path permission person phase place plan platform player
		policy position priority project property provider province publisher question queue rank rating reason recipient
		ref reference remark resource response result room rule school scope section sector segment sender service setting
		severity sex site skill slug song source species sport stage station store student style subject summary supplier
		symbol system table target task teacher term text ticker tier time timezone to topic translation unit url variable
		variant vendor venue version warehouse word zone english french german spanish
		vorname nachname ort stadt land straße strasse firma abteilung bezeichnung beschreibung kategorie artikel kunde farbe
		nom prénom prenom ville pays adresse société libellé catégorie produit
		nombre apellido ciudad país pais dirección descripción categoría producto cliente estado tipo empresa
		nome cognome città paese descrizione categoria sobrenome cidade descrição produto
		naam voornaam achternaam plaats stad omschrijving namn navn nimi imię nazwisko nazwa miasto jméno název město
		имя фамилия название наименование город страна адрес описание
		名前 氏名 名称 姓名 住所 地址 都市 城市 部署 部门 商品名 이름 성명 주소 도시`)

	// placeName matches the names that a program gives to columns, such as B, col2 or V3.
	placeName = regexp.MustCompile(`^(?i:[a-z]|(?:_?c|col|column|f|field|v|var|x)[ _]?\d+)$`)
	titleWord = regexp.MustCompile(`(?i)\b(?:exported|generated|printed|prepared|confidential)\b|(?:\breport| export|:)$`)
	// titleDetail matches what a title's later lines have, and the first cell of a record seldom does.
	titleDetail = regexp.MustCompile(`: |\s\S*\b(?:19|20)\d\d\b`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word], set[word+"s"] = true, true
	}
	return set
}

// nameWords returns the words of a cell in lower case, or none if it has too many for a name.
func nameWords(cell string) []string {
	if words := strings.Split(fieldname.InLog([]byte(cell)), "_"); len(words) <= maxNameWords {
		return words
	}
	return nil
}

func isUsualName(cell string) bool {
	words := nameWords(cell)
	return len(words) > 0 && usualWords[words[len(words)-1]]
}

// endsInUsualWord is isUsualName without an allocation, and without regard to camel case.
func endsInUsualWord(cell []byte) bool {
	var buffer [len("descriptions")]byte
	start := len(buffer)
	for _, c := range slices.Backward(cell) {
		if c |= 'a' - 'A'; c < 'a' || c > 'z' {
			break
		} else if start == 0 {
			return false
		}
		start--
		buffer[start] = c
	}
	return usualWords[string(buffer[start:])]
}

// familiarity is 2 if all of a cell's words name columns, 1 if its first or last does, and otherwise 0.
func familiarity(cell string) int {
	known := func(word string) bool { return usualWords[word] || otherWords[word] }
	switch words := nameWords(cell); {
	case len(words) == 0 || !known(words[0]) && !known(words[len(words)-1]):
		return 0
	case len(words) > 1 && slices.ContainsFunc(words, func(word string) bool { return !known(word) }):
		return 1
	}
	return 2
}

func isKnownName(cell string) bool { return familiarity(cell) > 0 }
func isPlainName(cell string) bool { return familiarity(cell) > 1 }

func totalFamiliarity(cells []string) (total int) {
	for _, cell := range cells {
		total += familiarity(cell)
	}
	return total
}

func hasUsualNames(cells []string) bool { return most(cells, isUsualName) }
func hasKnownNames(cells []string) bool { return most(cells, isKnownName) }

// most reports whether more than half of the cells, and at least two, pass the test.
func most(cells []string, test func(string) bool) bool {
	n := count(cells, test)
	return n > 1 && 2*n > len(cells)
}

func every(cells []string, test func(string) bool) bool { return count(cells, test) == len(cells) }

func count(cells []string, test func(string) bool) (n int) {
	for _, cell := range cells {
		if test(cell) {
			n++
		}
	}
	return n
}
