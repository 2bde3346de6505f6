package store

import "testing"

func TestMongoDBConfirmsOnlyWhatSurvivesAKill(t *testing.T) {
	if concern := mongoOptions("mongodb://127.0.0.1/pitcrew?appName=bot").WriteConcern; concern == nil || concern.W != "majority" {
		t.Errorf("the write concern is %+v", concern)
	}
	if concern := mongoOptions("mongodb://127.0.0.1/pitcrew?w=2").WriteConcern; concern.W != 2 {
		t.Errorf("the operator's write concern became %+v", concern)
	}
}
