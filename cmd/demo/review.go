package main

func reviewScene(sh *show) { sh.Fatalf("it is not written yet") }
