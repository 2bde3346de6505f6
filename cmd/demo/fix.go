package main

func fixScene(sh *show) { sh.Fatalf("it is not written yet") }
