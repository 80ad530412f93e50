package netfile

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecordsAreFoundByTheirHeadings(t *testing.T) {
	records, err := parseRecords("Best known\nRecord;Instance;Traffic;Network\n\n3.0;small;a.trf;a.net\n")
	require.NoError(t, err)
	require.Equal(t, []Record{{"small", "a.net", "a.trf", 3}}, records)

	_, err = parseRecords("instance,network,traffic,record\nsmall,a.net,a.trf,many\n")
	require.ErrorContains(t, err, `the record "many"`)
	_, err = parseRecords("instance,network,traffic,record\nTotal,,,7\n")
	require.ErrorContains(t, err, "its two files")
	_, err = parseRecords("small,a.net,a.trf,3\n")
	require.ErrorContains(t, err, "no header")
}
