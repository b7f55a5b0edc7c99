// The Vulkan that any headless renderer needs. Nothing here is about shaderbuild,
// and what lasts as long as the program is never freed.
#pragma once

#include <vulkan/vulkan.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

inline void check(VkResult result) {
	if (result >= 0) return;
	std::fprintf(stderr, "Vulkan failed with %d\n", result);
	std::exit(1);
}

template <class T> T make(VkStructureType type) {
	T value{};
	value.sType = type;
	return value;
}

class Gpu {
public:
	struct Stage {
		VkShaderStageFlagBits stage;
		const char* name;
		std::vector<uint32_t> code;
	};

	explicit Gpu(VkExtent2D extent) : size(extent) {
		auto application = make<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
		application.apiVersion = VK_API_VERSION_1_2;
		auto info = make<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
		info.pApplicationInfo = &application;
		VkInstance instance;
		check(vkCreateInstance(&info, nullptr, &instance));
		uint32_t count = 1;
		check(vkEnumeratePhysicalDevices(instance, &count, &physical));
		if (count == 0) check(VK_ERROR_INCOMPATIBLE_DRIVER);

		const float priority = 1;
		const VkDeviceQueueCreateInfo queues{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
		auto device_info = make<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
		device_info.queueCreateInfoCount = 1;
		device_info.pQueueCreateInfos = &queues;
		check(vkCreateDevice(physical, &device_info, nullptr, &device));
		vkGetDeviceQueue(device, 0, 0, &queue);

		create_target();
		pixels = static_cast<const uint8_t*>(create_buffer(4 * size_t{size.width} * size.height, VK_BUFFER_USAGE_TRANSFER_DST_BIT, readback));
		const VkCommandPool pool = create(vkCreateCommandPool, {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, 0});
		const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
		check(vkAllocateCommandBuffers(device, &one, &commands));
	}

	VkDescriptorSetLayout create_set_layout(const std::vector<VkDescriptorSetLayoutBinding>& bindings) const {
		return create(vkCreateDescriptorSetLayout, {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, uint32_t(bindings.size()), bindings.data()});
	}

	VkPipelineLayout create_layout(const std::vector<VkDescriptorSetLayout>& sets, const std::vector<VkPushConstantRange>& ranges) const {
		return create(vkCreatePipelineLayout,
			{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, uint32_t(sets.size()), sets.data(), uint32_t(ranges.size()), ranges.data()});
	}

	// Returns a set whose one descriptor is a uniform buffer with a copy of data.
	VkDescriptorSet create_uniforms(VkDescriptorSetLayout layout, uint32_t binding, const void* data, size_t bytes) const {
		VkDescriptorBufferInfo buffer{VK_NULL_HANDLE, 0, bytes};
		std::memcpy(create_buffer(bytes, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, buffer.buffer), data, bytes);
		const VkDescriptorPoolSize one{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1};
		const VkDescriptorPool pool = create(vkCreateDescriptorPool, {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &one});
		const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &layout};
		VkDescriptorSet set;
		check(vkAllocateDescriptorSets(device, &info, &set));
		const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, binding, 0, 1, one.type, nullptr, &buffer, nullptr};
		vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
		return set;
	}

	// Makes a pipeline, runs record with it bound, and writes the picture to a PPM file.
	template <class Record> void draw(const std::string& path, VkPipelineLayout layout, const std::vector<Stage>& stages, Record record) const {
		const VkPipeline pipeline = create_pipeline(layout, stages);
		const auto begin = make<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
		check(vkBeginCommandBuffer(commands, &begin));
		const VkRenderPassBeginInfo whole{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{}, size}, 0, nullptr};
		vkCmdBeginRenderPass(commands, &whole, VK_SUBPASS_CONTENTS_INLINE);
		vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
		record(commands);
		vkCmdEndRenderPass(commands);
		const VkBufferImageCopy all{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {size.width, size.height, 1}};
		vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, readback, 1, &all);
		const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
		vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0, nullptr);
		check(vkEndCommandBuffer(commands));
		auto submit = make<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
		submit.commandBufferCount = 1;
		submit.pCommandBuffers = &commands;
		check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
		check(vkQueueWaitIdle(queue));
		vkDestroyPipeline(device, pipeline, nullptr);
		save(path);
	}

private:
	// Replaces the file in one step, so that a viewer never reads half a picture.
	void save(const std::string& path) const {
		std::FILE* file = std::fopen((path + ".new").c_str(), "wb");
		if (!file) std::perror(path.c_str()), std::exit(1);
		std::fprintf(file, "P6\n%u %u\n255\n", size.width, size.height);
		for (uint32_t i = 0; i < size.width * size.height; i++) std::fwrite(pixels + 4 * i, 1, 3, file);
		if (std::fclose(file) != 0) std::perror(path.c_str()), std::exit(1);
		std::filesystem::rename(path + ".new", path);
	}

	template <class Info, class Handle>
	Handle create(VkResult(VKAPI_PTR* function)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*), const Info& info) const {
		Handle handle;
		check(function(device, &info, nullptr, &handle));
		return handle;
	}

	void create_target() {
		const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
		image = create(vkCreateImage, {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, nullptr, 0, VK_IMAGE_TYPE_2D, format, {size.width, size.height, 1}, 1, 1,
			VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_TILING_OPTIMAL, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
			VK_SHARING_MODE_EXCLUSIVE, 0, nullptr, VK_IMAGE_LAYOUT_UNDEFINED});
		VkMemoryRequirements requirements;
		vkGetImageMemoryRequirements(device, image, &requirements);
		check(vkBindImageMemory(device, image, allocate(requirements, 0), 0));
		const VkImageView view = create(vkCreateImageView,
			{VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, image, VK_IMAGE_VIEW_TYPE_2D, format, {}, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}});

		const VkAttachmentDescription attachment{0, format, VK_SAMPLE_COUNT_1_BIT, VK_ATTACHMENT_LOAD_OP_DONT_CARE, VK_ATTACHMENT_STORE_OP_STORE,
			VK_ATTACHMENT_LOAD_OP_DONT_CARE, VK_ATTACHMENT_STORE_OP_DONT_CARE, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
		const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
		const VkSubpassDescription subpass{0, VK_PIPELINE_BIND_POINT_GRAPHICS, 0, nullptr, 1, &color, nullptr, nullptr, 0, nullptr};
		const VkSubpassDependency before_copy{0, VK_SUBPASS_EXTERNAL, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
			VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT, 0};
		pass = create(vkCreateRenderPass, {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass, 1, &before_copy});
		framebuffer = create(vkCreateFramebuffer, {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 1, &view, size.width, size.height, 1});
	}

	VkPipeline create_pipeline(VkPipelineLayout layout, const std::vector<Stage>& shaders) const {
		std::vector<VkPipelineShaderStageCreateInfo> stages;
		for (const Stage& s : shaders)
			stages.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, s.stage,
				create(vkCreateShaderModule, {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * s.code.size(), s.code.data()}), s.name, nullptr});
		const auto input = make<VkPipelineVertexInputStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
		const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, nullptr, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, VK_FALSE};
		const VkViewport area{0, 0, float(size.width), float(size.height), 0, 1};
		const VkRect2D scissor{{}, size};
		const VkPipelineViewportStateCreateInfo viewport{VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &area, 1, &scissor};
		auto raster = make<VkPipelineRasterizationStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
		raster.lineWidth = 1;
		auto samples = make<VkPipelineMultisampleStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO);
		samples.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT;
		VkPipelineColorBlendAttachmentState opaque{};
		opaque.colorWriteMask = 0xF;
		const VkPipelineColorBlendStateCreateInfo blend{VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, nullptr, 0, VK_FALSE, VK_LOGIC_OP_CLEAR, 1, &opaque, {}};
		const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, nullptr, 0, uint32_t(stages.size()), stages.data(),
			&input, &assembly, nullptr, &viewport, &raster, &samples, nullptr, &blend, nullptr, layout, pass, 0, VK_NULL_HANDLE, 0};
		VkPipeline pipeline;
		check(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
		for (const VkPipelineShaderStageCreateInfo& s : stages) vkDestroyShaderModule(device, s.module, nullptr);
		return pipeline;
	}

	VkDeviceMemory allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags flags) const {
		VkPhysicalDeviceMemoryProperties memory;
		vkGetPhysicalDeviceMemoryProperties(physical, &memory);
		uint32_t type = 0;
		while (!(requirements.memoryTypeBits >> type & 1) || (memory.memoryTypes[type].propertyFlags & flags) != flags) type++;
		return create(vkAllocateMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, requirements.size, type});
	}

	// Returns the buffer's memory as the CPU sees it.
	void* create_buffer(size_t bytes, VkBufferUsageFlags usage, VkBuffer& buffer) const {
		buffer = create(vkCreateBuffer, {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, bytes, usage, VK_SHARING_MODE_EXCLUSIVE, 0, nullptr});
		VkMemoryRequirements requirements;
		vkGetBufferMemoryRequirements(device, buffer, &requirements);
		const VkDeviceMemory memory = allocate(requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
		check(vkBindBufferMemory(device, buffer, memory, 0));
		void* mapped;
		check(vkMapMemory(device, memory, 0, bytes, 0, &mapped));
		return mapped;
	}

	VkPhysicalDevice physical;
	VkDevice device;
	VkQueue queue;
	VkCommandBuffer commands;
	VkExtent2D size;
	VkImage image;
	VkRenderPass pass;
	VkFramebuffer framebuffer;
	VkBuffer readback;
	const uint8_t* pixels;
};
