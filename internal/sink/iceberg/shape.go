package icebergsink

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/table"
)

const (
	metaKey = "_meta"
	// maxAliases bounds the spellings of field names that senders can make a shape remember.
	maxAliases = 2000
)

// A shape is how documents become the rows of one version of a table. It never changes.
type shape struct {
	columnOptions
	metadata *catalog.Metadata
	layout   *datafile.Layout // nil while configured columns are missing
	missing  []table.Column

	set     *table.Set // the columns of the layout, and then one for each alias
	columns []table.Column
	ids     []int // of each of columns, or 0 if the table lacks it

	timeID, documentID int

	// A column that is neither configured nor inferred takes the field of its name. Its other spellings are aliases.
	spellings map[string]int // indexes into columns
	aliases   []alias
}

// An alias is a field that fills a column whose name is spelled differently.
type alias struct {
	key    string
	column int
}

// newShape refuses a table whose columns it cannot fill correctly.
func (o columnOptions) newShape(m *catalog.Metadata) (s *shape, err error) {
	s = &shape{columnOptions: o, metadata: m, set: o.configured, spellings: map[string]int{}}
	var names []string
	for _, column := range s.set.All() {
		names = append(names, column.Name)
	}
	s.ids = snapshot.FindColumns(m, names...)
	s.timeID, s.documentID = s.ids[2], s.ids[3]
	if s.documentID == 0 {
		s.set, s.ids = s.set.WithoutDocument(), slices.Delete(s.ids, 3, 4)
	}
	for i, column := range s.set.All() {
		if s.ids[i] != 0 {
			err = checkType(m, s.ids[i], column)
		} else if hasName(o.configured.Columns, column.Name) {
			s.missing = append(s.missing, column)
		}
		if err != nil {
			return nil, err
		}
	}
	s.addOtherColumns()
	if len(s.missing) == 0 {
		s.layout, err = datafile.NewLayout(m, s.set, s.ids)
	}
	return s, err
}

// columnOf returns how a value is read for one of the table's columns.
func columnOf(m *catalog.Metadata, f iceberg.NestedField) (table.Column, error) {
	column, err := datafile.ColumnFor(f)
	if column.Type == table.String && (snapshot.HoldsJSON(m, f.ID) || f.Name == metaKey) {
		column.Type = table.JSON
	}
	return column, err
}

// checkType refuses a standard or configured column that the table has with another type.
func checkType(m *catalog.Metadata, id int, want table.Column) error {
	field, _ := m.Schema.FindFieldByID(id)
	has, err := columnOf(m, field)
	if err != nil {
		return err
	}
	if _, inferred := snapshot.InferredFrom(m, id); has.Type == table.String && want.Type == table.JSON && !inferred {
		has.Type = table.JSON // nothing says what its strings are
	}
	switch {
	case has.Type == want.Type && has.List == want.List && has.Scale == want.Scale && has.Precision >= want.Precision:
		return nil
	case hasName(new(table.Set).All(), want.Name):
		return fmt.Errorf("the table's column %q is of type %s, and the sink would fill it with a %s: drop that column, or name another table",
			field.Name, field.Type, want.TypeName())
	}
	return fmt.Errorf("columns gives %q the type %s, but in the table it is %s, and a column's type never changes: "+
		"use that type, or choose another name and name the field with from", want.Name, want.TypeName(), has.TypeName())
}

// addOtherColumns adds the columns that the configuration does not name. One whose field a configured column takes must
// reject no value, so it stays null if it may and its type is narrower than the one that it is read as.
func (s *shape) addOtherColumns() {
	var fields []table.Field
	var byName []int
	for _, f := range s.metadata.Schema.Fields() {
		column, err := columnOf(s.metadata, f)
		key, inferred := snapshot.InferredFrom(s.metadata, f.ID)
		if !inferred {
			key = f.Name
		}
		if err != nil || slices.Contains(s.ids, f.ID) {
			continue
		}
		narrower := !inferred && !f.Type.Equals(datafile.IcebergType(column, func() int { return 0 }))
		if narrower && s.configured.Takes(key) && key != metaKey && !f.Required {
			continue
		}
		s.showsDeletes = s.showsDeletes || key == metaKey
		if !inferred {
			byName = append(byName, len(s.ids))
		}
		fields, s.ids = append(fields, table.Field{Key: key, Column: column}), append(s.ids, f.ID)
	}
	s.set = s.set.With(fields)
	s.columns = s.set.All()
	for _, i := range slices.Backward(byName) { // the first column has the first claim
		for _, name := range snapshot.NamesOf(s.metadata, s.ids[i]) {
			for _, spelling := range spellingsOf(name) {
				s.spellings[spelling] = i
			}
		}
	}
}

func spellingsOf(name string) []string {
	return slices.DeleteFunc([]string{table.SnakeCase(name), strings.ToLower(name)}, func(spelling string) bool { return spelling == "" })
}

// aliasFor finds the column for a field that has none by its exact name.
func (s *shape) aliasFor(key string) (_ alias, found bool) {
	if len(s.spellings) == 0 || len(s.aliases) >= maxAliases || len(key) > maxKeyBytes {
		return alias{}, false
	}
	for _, spelling := range spellingsOf(key) {
		if i, found := s.spellings[spelling]; found {
			return alias{key, i}, true
		}
	}
	return alias{}, false
}

// withAliases returns a shape in which the keys that are aliases fill their columns.
func (s *shape) withAliases(keys map[string]bool) *shape {
	with := *s
	with.aliases = slices.Clone(s.aliases)
	var fields []table.Field
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if a, found := with.aliasFor(key); found && !s.set.Takes(key) {
			with.aliases, fields = append(with.aliases, a), append(fields, table.Field{Key: key, Column: s.columns[a.column]})
		}
	}
	with.set = s.set.With(fields)
	return &with
}

// hasRoom reports whether another column may be inferred.
func (s *shape) hasRoom() bool { return s.infers && len(s.set.Columns) < table.DefaultMaxColumns }

// needsEveryField reports whether a field that no column takes would be lost, though the user has not chosen that.
func (s *shape) needsEveryField() bool { return s.documentID == 0 && (s.infers || s.keepsDocument) }

// hidesDeletes reports whether a delete would look like any other row.
func (s *shape) hidesDeletes() bool { return s.documentID == 0 && !s.showsDeletes }
