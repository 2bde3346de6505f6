package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"
)

const mongoPatience = 10 * time.Second

type mongoDocuments struct{ db *mongo.Database }

// mongoOptions wait for the journal unless address says otherwise. By default a single
// server confirms a write first, and loses it if it is killed within a tenth of a second.
func mongoOptions(address string) *options.ClientOptions {
	return options.Client().SetServerSelectionTimeout(mongoPatience).SetWriteConcern(writeconcern.Majority()).ApplyURI(address)
}

// connectMongo opens the database that address names, or "pitcrew", until db is closed.
func (db *DB) connectMongo(ctx context.Context, address string) (mongoDocuments, error) {
	parsed, err := connstring.ParseAndValidate(address)
	if err != nil {
		return mongoDocuments{}, fmt.Errorf("mongo.url must be a MongoDB address, such as mongodb://HOST/pitcrew: %w", err)
	}
	client, err := mongo.Connect(mongoOptions(address))
	if err == nil {
		db.mongo = client
		db.closers = append(db.closers, func() error { return client.Disconnect(context.WithoutCancel(ctx)) })
		err = client.Ping(ctx, nil)
	}
	if err != nil {
		return mongoDocuments{}, fmt.Errorf("connect to MongoDB (mongo.url): %w", err)
	}
	return mongoDocuments{client.Database(cmp.Or(parsed.Database, "pitcrew"))}, nil
}

func (m mongoDocuments) Get(ctx context.Context, collection, key string) (Document, error) {
	var doc Document
	err := m.db.Collection(collection).FindOne(ctx, bson.M{"_id": key}).Decode(&doc)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return Document{}, nil
	}
	return doc, err
}

func (m mongoDocuments) Put(ctx context.Context, collection string, doc Document, was string) error {
	if was == "" {
		_, err := m.db.Collection(collection).InsertOne(ctx, doc)
		if mongo.IsDuplicateKeyError(err) {
			return ErrConflict
		}
		return err
	}
	result, err := m.db.Collection(collection).ReplaceOne(ctx, bson.M{"_id": doc.Key, "version": was}, doc)
	if err == nil && result.MatchedCount == 0 {
		return ErrConflict
	}
	return err
}

func (m mongoDocuments) Delete(ctx context.Context, collection, key, was string) error {
	result, err := m.db.Collection(collection).DeleteOne(ctx, bson.M{"_id": key, "version": was})
	if err == nil && result.DeletedCount == 0 {
		return ErrConflict
	}
	return err
}

func (m mongoDocuments) Scan(ctx context.Context, collection, after string, limit int) (docs []Document, err error) {
	cursor, err := m.db.Collection(collection).Find(ctx, bson.M{"_id": bson.M{"$gt": after}},
		options.Find().SetSort(bson.M{"_id": 1}).SetLimit(int64(limit)))
	if err == nil {
		err = cursor.All(ctx, &docs)
	}
	return docs, err
}
