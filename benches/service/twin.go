package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
)

type greeting struct {
	Message string `json:"message"`
}

func main() {
	http.HandleFunc("GET /json", func(response http.ResponseWriter, _ *http.Request) {
		body, _ := json.Marshal(greeting{"Hello, World!"})
		response.Header().Set("Content-Type", "application/json")
		response.Write(body)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], nil))
}
