package chatsim

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"path"

	"github.com/mattermost/mattermost/server/public/model"
)

type upload struct {
	info *model.FileInfo
	data string
}

func infos(files []*upload) []*model.FileInfo {
	list := make([]*model.FileInfo, len(files))
	for i, f := range files {
		list[i] = f.info
	}
	return list
}

// readUpload takes a multipart form, or a raw body with its details in the query.
func readUpload(r *request) (channelID string, files []File, err error) {
	channelID = r.URL.Query().Get("channel_id")
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind != "multipart/form-data" {
		return channelID, []File{{r.URL.Query().Get("filename"), string(r.body)}}, nil
	}
	form := multipart.NewReader(bytes.NewReader(r.body), params["boundary"])
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return channelID, files, nil
		}
		if err != nil {
			return "", nil, err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return "", nil, err
		}
		switch {
		case part.FileName() != "":
			files = append(files, File{part.FileName(), string(data)})
		case part.FormName() == "channel_id":
			channelID = string(data)
		}
	}
}

func (s *Server) uploadFiles(r *request) (*model.FileUploadResponse, *model.AppError) {
	channelID, files, err := readUpload(r)
	if err != nil || len(r.body) == 0 || len(files) == 0 || files[0].Name == "" || !model.IsValidId(channelID) {
		return nil, badRequest("api.file.upload_file.read_request.app_error")
	}
	if !s.channels.byID[channelID].has(r.user) {
		return nil, errForbidden
	}
	response := &model.FileUploadResponse{}
	for _, f := range files {
		info := model.NewInfo(path.Base(f.Name))
		info.CreatorId, info.ChannelId, info.Size = r.user.ID, channelID, int64(len(f.Content))
		info.Id, info.CreateAt, info.UpdateAt = model.NewId(), s.now(), s.now()
		s.files[info.Id] = &upload{info, f.Content}
		response.FileInfos = append(response.FileInfos, info)
	}
	return response, nil
}

// attachFiles silently drops ids that are unknown, someone else's, or already on another post.
func (s *Server) attachFiles(rec *record, post *model.Post) {
	ids := post.FileIds
	rec.files, post.FileIds = nil, model.StringArray{}
	for _, id := range ids {
		f := s.files[id]
		if f != nil && f.info.CreatorId == post.UserId && (f.info.PostId == "" || f.info.PostId == post.Id) {
			f.info.PostId, f.info.ChannelId = post.Id, post.ChannelId
			rec.files, post.FileIds = append(rec.files, f), append(post.FileIds, id)
		}
	}
}

func (s *Server) getFile(r *request) (int, []byte) {
	f := s.files[r.args[0]]
	if f == nil {
		return failure(notFound("app.file_info.get.app_error"))
	}
	if !s.channels.byID[f.info.ChannelId].readableBy(r.user) {
		return failure(errForbidden)
	}
	return http.StatusOK, []byte(f.data)
}

func (s *Server) getFileInfos(r *request) ([]*model.FileInfo, *model.AppError) {
	rec, err := s.readable(r.user, r.args[0])
	if err != nil {
		return nil, err
	}
	return infos(rec.files), nil
}
