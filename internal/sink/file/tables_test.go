package file

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

func TestNoFileIsWrittenInTheFolderOfATable(t *testing.T) {
	lake := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(lake, "orders", "metadata"), 0o700))
	must(t, os.WriteFile(filepath.Join(lake, "orders", "metadata", "v1.metadata.json"), nil, 0o600))
	write := func(template, queue string) error {
		record := &sink.Record{QueueURL: "http://127.0.0.1/1/" + queue, Document: []byte(`{"kind":"orders"}`)}
		d := unchecked(t, lake+template)
		defer func() { must(t, d.Close()) }()
		if err := d.Check(t.Context()); err != nil {
			return err
		}
		return errors.Join(d.Write(t.Context(), &sink.Batch{Records: []*sink.Record{record}}), record.Failure())
	}

	refused := []string{"/orders/archive", "/orders/%{yyyy}", "/%{queue}", "/%{queue}/%{yyyy}/", "/%{queue}/%{.kind}"}
	if os.Symlink(filepath.Join(lake, "orders", "metadata"), filepath.Join(lake, "link-orders")) == nil {
		refused = append(refused, "/link-%{queue}")
	}
	for _, template := range refused {
		if err := write(template, "orders"); !sink.IsPermanent(err) || !strings.Contains(err.Error(), "orders is an Iceberg table") {
			t.Errorf("%s gave %v", template, err)
		}
	}
	err := write("/%{.kind}/%{queue}", "sales")
	if rejection, ok := errors.AsType[*reject.Error](err); !ok || strings.Contains(rejection.Error(), "orders") {
		t.Errorf("a field gave %v, want a rejection that does not quote it", err)
	}
	if all := append(glob(t, lake, "orders/*"), glob(t, lake, "orders/*/*")...); len(all) != 2 {
		t.Errorf("the table's folder has %v", all)
	}

	must(t, write("/%{queue}", "orders-2"))
	wantFinished(t, filepath.Join(lake, "orders-2"), `{"kind":"orders"}`+"\n")
}
