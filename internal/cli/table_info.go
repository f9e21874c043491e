package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
	"source-sqs/internal/toolbox/tableadmin"
)

func (a *app) tableInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info [URL]",
		Short: "Show a table's rows, files, partitions, columns and latest commit",
		Long:  `Describes the current snapshot from its manifests. It reads no row, and writes nothing.` + tableURLHelp,
		Example: `  source-sqs table info iceberg+s3://lake/orders
  source-sqs table info iceberg+file:lake/orders --json`,
	}
	f := a.addTableFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, target, err := f.load(args)
		if err != nil {
			return err
		}
		t, metadata, err := s.OpenTable(cmd.Context(), target)
		if err != nil {
			return err
		}
		info, err := tableadmin.Describe(cmd.Context(), t, metadata)
		if err != nil {
			return err
		}
		return a.show(cmd, tableInfo(info))
	}
	return cmd
}

type tableInfo tableadmin.Info

func (t tableInfo) String() string {
	rows := strconv.FormatInt(t.Rows, 10)
	if t.RowsUpperBound {
		rows = fmt.Sprintf("at most %s, since another engine has added %s", rows, logging.Count(t.DeleteFiles, "delete file"))
	}
	partitions := strconv.Itoa(t.Partitions)
	if len(t.PartitionBy) > 0 {
		partitions += ", by " + strings.Join(t.PartitionBy, ", ")
	}
	columns := [][]string{{"COLUMN", "TYPE"}}
	for _, c := range t.Columns {
		if c.JSON {
			c.Type += " (JSON)"
		}
		if c.Required {
			c.Type += ", required"
		}
		columns = append(columns, []string{c.Name, c.Type})
	}
	return table([][]string{
		{"Location", t.Location},
		{"Metadata", cmp.Or(t.Metadata, "in the catalog")},
		{"Format version", strconv.Itoa(t.FormatVersion)},
		{"Rows", rows},
		{"Files", fmt.Sprintf("%d, of %s in all", t.Files, humanize.IBytes(uint64(t.Bytes)))},
		{"Partitions", partitions},
		{"Snapshots", strconv.Itoa(t.Snapshots)},
		{"Latest commit", commitText(t.LatestCommit)},
	}) + "\n" + table(columns)
}

func commitText(c *tableadmin.Commit) string {
	if c == nil {
		return "none"
	}
	what := cmp.Or(c.Operation, "change")
	if c.RowsAdded != nil {
		what += " of " + logging.Count(*c.RowsAdded, "row")
	}
	return fmt.Sprintf("%s, %s, snapshot %d", c.Time.Format(time.RFC3339), what, c.SnapshotID)
}
