package main

func remindersScene(sh *show) { sh.Fatalf("it is not written yet") }
