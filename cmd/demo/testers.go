package main

func testersScene(sh *show) { sh.Fatalf("it is not written yet") }
