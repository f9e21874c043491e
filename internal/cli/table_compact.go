package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/logging"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/toolbox/tableadmin"
)

func (a *app) tableCompactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compact [URL]",
		Short: "Run a table's upkeep once",
		Long: `Compacts small files, merges manifests, expires old snapshots and deletes the files
that no snapshot uses, as a capture does while it runs. The rows stay the same.

It asks first if another engine created the table, its catalog does its upkeep, or its
sink has upkeep off. Without a terminal it then needs --yes.` + tableURLHelp,
		Example: `  source-sqs table compact iceberg+s3://lake/orders
  source-sqs table compact iceberg+file:lake/orders --yes --json`,
	}
	f, consent := a.addTableFlags(cmd), a.addConfirmation(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, target, err := f.load(args)
		if err != nil {
			return err
		}
		t, metadata, err := s.OpenTable(cmd.Context(), target)
		if err != nil {
			return err
		}
		if doubt := doubtAboutUpkeep(target, metadata); doubt != "" {
			effect := fmt.Sprintf("The table %s %s. This would rewrite its small files, expire its old snapshots, and delete the old files in %s that no kept snapshot uses",
				target.Address.Name, doubt, metadata.Location)
			if err := consent.require(effect, "Compact it? Expired snapshots cannot be brought back."); err != nil {
				return err
			}
		}
		done, err := tableadmin.Compact(cmd.Context(), t, a.log)
		if err != nil && done == (tableadmin.Compaction{}) {
			return err
		}
		return cmp.Or(a.show(cmd, compaction(done)), err)
	}
	return cmd
}

// doubtAboutUpkeep says why a table's upkeep may be another program's job, or returns "".
func doubtAboutUpkeep(t destinations.Target, m *catalog.Metadata) string {
	switch {
	case t.CatalogDoesUpkeep():
		return "is compacted by its catalog"
	case !snapshot.Ours(m):
		return "was created by another engine"
	case t.Config.Upkeep != nil && !*t.Config.Upkeep:
		return "has upkeep false in the --config file"
	}
	return ""
}

type compaction tableadmin.Compaction

func (c compaction) String() string {
	if c == (compaction{}) {
		return "The table needs no upkeep.\n"
	}
	return fmt.Sprintf("Compacted %s into %d, merged %s, expired %s and deleted %s.\n", logging.Count(c.FilesCompacted, "file"), c.FilesWritten,
		logging.Count(c.ManifestsMerged, "manifest"), logging.Count(c.SnapshotsExpired, "snapshot"), logging.Count(c.FilesDeleted, "unused file"))
}
