package format

import (
	"slices"
	"strings"
	"testing"
)

func TestAmbiguousTextIsRejected(t *testing.T) {
	const al, bo = "{'name':'Al','city':'Rome'}", "{'name':'Bo','city':'Oslo'}"
	columns := CSVOptions{Columns: []string{"name", "city"}}
	for input, settled := range map[string][]string{
		"Report,Q1\nname,city\nAl,Rome\n": {al},
		"Cy,\nDi,\nAl,Rome\nBo,Oslo\n":    {"{'name':'Cy','city':''}", "{'name':'Di','city':''}", al, bo},
		"name,\nAl,Rome\nBo,Oslo\n":       {al, bo},
		"Cy,Rome\nAl,Rome\n":              {"{'name':'Cy','city':'Rome'}", al},
	} {
		expectCSV(t, CSVOptions{}, input, "!set csv.columns")
		expectCSV(t, columns, input, settled...)
	}
	expectCSV(t, CSVOptions{}, "Al,Rome,\nBo,Oslo,\nCy,Bern,\nDi,Graz,AT\n", "!set csv.columns")
	expectCSV(t, CSVOptions{}, "name,city\nAl,Rome\n\nProduct,Colour\nHat,Red\n", al, "!second table, from line 4", "!from line 4")
	expectCSV(t, CSVOptions{}, "name,city\nAl,Rome\n\ngenus,habitat\nUrsus,Forest\n", al, "!second table, from line 4", "!from line 4")

	const grouped = "Name,City\nAl,Rome\n\nBo,Oslo\n"
	expectCSV(t, CSVOptions{}, grouped, "{'Name':'Al','City':'Rome'}", "!set csv.columns")
	expectCSV(t, columns, grouped, al, bo)
}

func TestAFirstRowThatMayNotBeTheHeaderIsRejected(t *testing.T) {
	for why, input := range map[string]string{
		"the whole row recurs":        "Al,rain\nAl,rain\nBo,sun\n",
		"a cell recurs":               "Al,Manager,Rome\nBo,Clerk,Rome\n",
		"it has a code":               "AB-12,Rome\nCD-3,oslo\n",
		"it has a sentence":           "Al,The lift is out of order.\nbo,It rained all of the week\n",
		"it has a handle":             "Al,@al\nBo,@bo\nCy,@cy\n",
		"it has a placeholder":        "Al,n/a\nBo,5\nCy,7\n",
		"row 2 has better names":      "Spring intake,Sales team\nname,city\nAl,Rome\n",
		"row 2 has familiar names":    "Zoo,Spring\nAnimal,Food\nbear,fish\n",
		"row 2 is unlike the rest":    "Spring intake,North team\ngenus,habitat\nUrsus,Forest\nCanis,Tundra\n",
		"it has the words of a title": "Exported by,Ann\ngenus,habitat\nursus,forest\n",
	} {
		t.Run(why, func(t *testing.T) { expectCSV(t, CSVOptions{}, input, "!set csv.columns") })
	}
	expectCSV(t, CSVOptions{Columns: []string{"Genus", "Habitat"}}, "Genus,Habitat\nUrsus,Forest\nCanis,Tundra\n",
		"{'Genus':'Ursus','Habitat':'Forest'}", "{'Genus':'Canis','Habitat':'Tundra'}")
}

func TestASecondHeaderIsRejected(t *testing.T) {
	const firstRows = 2 * csvSampleRows
	for _, c := range []struct{ header, record, second string }{
		{"name,city", "Al,NY", "\nGenus,Habitat"},
		{"name,city", "Al,Rome", "\nAnimal,Food"},
		{"name,city,team", "Al,Rome,Red", "\ngenus,habitat,"},
		{"name,city", "Al,Rome", "product,colour"},
		{"id,n", "1,2", "sku,qty"},
		{"name,habitat,diet", "Ursus,Forest,Fish", "name,habitat,prey"},
	} {
		for _, rows := range []int{1, firstRows} {
			got, _ := readCSV(t, CSVOptions{}, strings.NewReader(c.header+"\n"+strings.Repeat(c.record+"\n", rows)+c.second+"\n"+c.record))
			if len(got) != rows+2 || got[rows-1][0] != '{' || !strings.Contains(got[rows], "second table") || !strings.Contains(got[rows+1], "second table") {
				t.Errorf("%q after %d rows: the pieces end with %q", c.second, rows, got[max(0, len(got)-3):])
			}
		}
	}
}

func TestUnfamiliarHeadersAndNameLikeRecordsAreRead(t *testing.T) {
	for _, input := range []string{
		"genus,habitat\nUrsus,Forest\nCanis,Tundra\n",
		"Genus,Habitat\nursus,forest\ncanis,tundra\n",
		"Genus,Habitat\nUrsus,F1\nCanis,T2\n",
		"Taxon,Habitat\nUrsus arctos,Forest\nCanis lupus,Tundra\nLynx lynx,Forest\n",
		"Genus,Habitat\n" + strings.Repeat("Ursus,Forest\nCanis,Tundra\n", 4),
		"Animal,Sound\nDog,Bark\nCat,Purr\n",
		"Vorname,Wohnort\nAl,Rom\nBo,Wien\n",
		"名前,都市\n太郎,東京\n花子,大阪\n",
		"Export market,Sales rep\nAsia,Al\nEurope,Bo\n",
		"Bereich,Rolle\nCustomer Service,Clerk\nOffice,Product Owner\n",
		"V1,V2\nA1,B2\nA3,B4\n",
		"name,active\nAl,active\nBo,gone\n",
		"name,type\nid,int\nname,string\ncity,text\n",
		"Report ID,Report Name\nab,Spring\ncd,Summer\n",
		"Home Team,Away Team\nLeeds City,Luton Town\nBath,Hull\n",
		"Home Team,Away Team\n" + strings.Repeat("Bath,Hull\n", csvSampleRows) + "Leeds City,Luton Town\n",
		"Unit,Job\nSales,Clerk\nProduct,Owner\n",
		"name,city\nAl,Rome\nbo,oslo\n",
		"Name,How did you like the food?\nAl,It was a bit too cold\nBo,Fine\n",
	} {
		got, _ := readCSV(t, CSVOptions{}, strings.NewReader(input))
		if len(got) != strings.Count(input, "\n")-1 || slices.ContainsFunc(got, func(piece string) bool { return piece[0] == '!' }) {
			t.Errorf("%.80q: got %.200q", input, got)
		}
	}
}

func TestOrdinaryTextIsRead(t *testing.T) {
	for _, input := range []string{
		"name,city\nAl,Rome\nBo,Oslo\n\n",
		"name,city\nAl,Rome\n\nBo,Oslo\n",
		"name,city\nAl,Rome\nname,city\nBo,Oslo\n",
		"Report\nname,city\nAl,Rome\nBo,Oslo\n",
		"Report,\n,\nname,city\nAl,Rome\nBo,Oslo\n",
	} {
		expectCSV(t, CSVOptions{}, input, "{'name':'Al','city':'Rome'}", "{'name':'Bo','city':'Oslo'}")
	}
	expectCSV(t, CSVOptions{}, "Name,City\nAl,Rome\n\nBo,Rome\n", "{'Name':'Al','City':'Rome'}", "{'Name':'Bo','City':'Rome'}")
	expectCSV(t, CSVOptions{}, "field,type\nname,title\n", "{'field':'name','type':'title'}")
	expectCSV(t, CSVOptions{}, "genus,habitat\nUrsus,\n", "{'genus':'Ursus','habitat':''}")
}

func TestTheFirstRowOfTextIsTheHeaderWithOrWithoutATitle(t *testing.T) {
	const records = "Acme;Müller;Köln\nGlobex;Dupont;Paris\nInitech;Smith;London\n"
	titles := []string{"Kontakte\n", "Kontakte;;\n", "Kontakte;;\nStand: März 2026;;\n", "Kontakte;;Stand März\n;;\n", "Kontakte;Stand März;\n\n"}
	for _, table := range []string{
		"Lieferant;Sachbearbeiter;Standort\n" + records,
		"Fournisseur;Acheteur;Agence\n" + records,
		"Salarié;Métier;Établissement\n" + records,
		"Name;Vorname;Stadt\n" + records,
		"Dostawca:;Opiekun:;Oddział:\n" + records,
		"Prepared by;Checked by;Filed at\n" + records,
		"Поставщик;Закупщик;Филиал\nРомашка;Иванов;Тверь\nЛютик;Петров;Омск\n",
		"仕入先;担当者;拠点\n山田商店;佐藤;東京\n鈴木工業;田中;大阪\n",
		"Empfänger;Anschrift 1;Zusatz\nAcme;Ringweg 5;Hof\nGlobex;Markt 12;Tor\n",
		"Name;Funktion;Bereich\nAnna;Product Owner;Sales Team\nPaul;Fahrer;Lager\n",
		"Mitarbeiter;Funktion;Bereich\nAnna;Account Manager;Customer Service\nPaul;Fahrer;Lager\n",
		"Lieferant;Werk;Grund für die Ablehnung der Ware\nAcme;Köln;Sie kam viel zu spät an\nGlobex;Bonn;Nass\n",
	} {
		for _, table := range []string{table, strings.ToLower(table), strings.ToUpper(table)} {
			want, _ := readCSV(t, CSVOptions{}, strings.NewReader(table))
			if len(want) != strings.Count(table, "\n")-1 || want[0][0] == '!' {
				t.Errorf("%q: got %q", table, want)
				continue
			}
			for _, title := range titles {
				expectCSV(t, CSVOptions{}, title+table, want...)
			}
		}
	}
	for _, title := range []string{"Kontakte;;Stand März\n", "Kontakte;Stand März;\n", "Kontakte;;\nVertrieb;;\n"} {
		expectCSV(t, CSVOptions{}, title+"Name;Vorname;Stadt\nWeiß;Paul;Bonn\n", "{'Name':'Weiß','Vorname':'Paul','Stadt':'Bonn'}")
	}
}
