package calendar

import "testing"

func TestWhichFilesAreInTheOldCalendar(t *testing.T) {
	for _, c := range []struct {
		version, flag string
		dates, int96  Mode
	}{
		{"", "", Exception, Exception},
		{"2.4.8", "", Legacy, Legacy},
		{"3.0.3", "", Corrected, Legacy},
		{"3.1.0", "", Corrected, Corrected},
		{"4.1.2", "org.apache.spark.legacyINT96", Corrected, Legacy},
		{"4.1.2", "org.apache.spark.legacyDateTime", Legacy, Corrected},
	} {
		metadata := func(key string) (string, bool) {
			return c.version, key == c.flag || key == VersionKey && c.version != ""
		}
		dates, int96 := ForDates(metadata, Exception).Mode, ForINT96(metadata, Exception).Mode
		if dates != c.dates || int96 != c.int96 {
			t.Errorf("%+v gives %d and %d", c, dates, int96)
		}
	}
}
