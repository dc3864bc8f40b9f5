package store

import "testing"

func TestTheCaseOfASchemeMakesNoOtherFile(t *testing.T) {
	isOutput := Stores{}.SameAs("S3://lake/a.csv")
	if Absolute("S3://lake/a.csv") != "s3://lake/a.csv" || !isOutput("s3://lake/a.csv", 0) {
		t.Error("S3:// and s3:// lead to two files")
	}
	if isOutput("s3://lake/A.csv", 0) {
		t.Error("the case of a key is ignored")
	}
}

func TestAURLWithOneSlashIsShownWithoutItsSecrets(t *testing.T) {
	_, err := Stores{}.Admit(t.Context(), "https:/me:pw@host/a.csv?sig=x")
	if want := "https://host/a.csv: " + errOneSlash.Error(); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
	if _, err := (Stores{}).Admit(t.Context(), "C:/a.csv"); err != nil {
		t.Error(err)
	}
}
