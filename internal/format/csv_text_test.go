package format

import "testing"

func TestAmbiguousTextIsRejected(t *testing.T) {
	const al, bo = "{'name':'Al','city':'Rome'}", "{'name':'Bo','city':'Oslo'}"
	columns := CSVOptions{Columns: []string{"name", "city"}}
	for input, settled := range map[string][]string{
		"Report,\nname,city\nAl,Rome\n":   {al},
		"Report,Q1\nname,city\nAl,Rome\n": {al},
		"Cy,\nAl,Rome\nBo,Oslo\n":         {"{'name':'Cy','city':''}", al, bo},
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
